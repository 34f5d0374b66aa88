import { toBinary, type DescFile, type DescService } from '@bufbuild/protobuf';
import { nestedTypes } from '@bufbuild/protobuf/reflect';
import { FileDescriptorProtoSchema } from '@bufbuild/protobuf/wkt';
import { status, type Server, type ServerDuplexStream } from '@grpc/grpc-js';
import {
  ServerReflection,
  type ServerReflectionRequest,
  type ServerReflectionResponse,
} from '@tideline/contracts/external/external/grpc/reflection';
import type { Plain } from '@tideline/contracts';
import { asIs, decode, encode } from './codec.ts';

type Question = ServerReflectionRequest['messageRequest'];
type Answer = Plain<ServerReflectionResponse>['messageResponse'];

/** Answers from the generated descriptors, so it needs no .proto files at run time and no second protobuf library. */
export function registerReflection(server: Server, served: DescService[]): void {
  const { input, output, name } = ServerReflection.method.serverReflectionInfo;
  const services = [...served, ServerReflection];

  async function converse(wire: ServerDuplexStream<Buffer, Buffer>): Promise<void> {
    for await (const bytes of wire.iterator({ destroyOnReturn: false })) {
      const request = decode(input, bytes as Buffer, 'InvalidArgument') as ServerReflectionRequest;
      const response = { originalRequest: request, messageResponse: answer(request.messageRequest, services) };
      await new Promise((resolve) => wire.write(encode(output, response, 'Internal'), resolve));
    }
    wire.end();
  }

  const handle = (wire: ServerDuplexStream<Buffer, Buffer>): void => {
    converse(wire).catch(() => wire.emit('error', { code: status.INVALID_ARGUMENT, details: 'malformed request' }));
  };
  // Older clients ask for v1alpha, which is the same on the wire.
  for (const version of ['v1', 'v1alpha']) {
    server.register(`/grpc.reflection.${version}.ServerReflection/${name}`, handle, asIs, asIs, 'bidi');
  }
}

function answer(question: Question, services: DescService[]): Answer {
  if (question.case === 'listServices') {
    return { case: 'listServicesResponse', value: { service: services.map(({ typeName }) => ({ name: typeName })) } };
  }
  if (question.case === 'allExtensionNumbersOfType') {
    return { case: 'allExtensionNumbersResponse', value: { baseTypeName: question.value, extensionNumber: [] } };
  }
  const file = withImports(services.map((service) => service.file)).find((each) =>
    question.case === 'fileByFilename' ? each.proto.name === question.value : defines(each, question.value ?? ''),
  );
  if (!file) return { case: 'errorResponse', value: { errorCode: status.NOT_FOUND, errorMessage: 'not found' } };
  const fileDescriptorProto = withImports([file]).map(({ proto }) => toBinary(FileDescriptorProtoSchema, proto));
  return { case: 'fileDescriptorResponse', value: { fileDescriptorProto } };
}

function withImports(roots: DescFile[]): DescFile[] {
  const files = new Set(roots);
  for (const file of files) for (const dependency of file.dependencies) files.add(dependency);
  return [...files];
}

function defines(file: DescFile, symbol: string): boolean {
  return [...nestedTypes(file)].some(({ typeName }) => symbol === typeName || symbol.startsWith(`${typeName}.`));
}

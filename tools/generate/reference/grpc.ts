import { execFileSync } from 'node:child_process';
import {
  createFileRegistry,
  fromBinary,
  ScalarType,
  type DescEnum,
  type DescField,
  type DescFile,
  type DescMessage,
  type DescService,
} from '@bufbuild/protobuf';
import { nestedTypes } from '@bufbuild/protobuf/reflect';
import { FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import { getComments, getSyntaxComments } from '@bufbuild/protoplugin';
import { code, link, page, prose, table } from './markdown.ts';

const PACKAGE = 'tideline.v1';
const INTRODUCTION = `Package \`${PACKAGE}\`, from [proto/tideline/v1](../../proto/tideline/v1). [The gRPC API](../api.md) shows how to call it.
In JSON, as with \`grpcurl\`, field names may also be written in camel case.`;

function loadFiles(): DescFile[] {
  const args = ['build', '--as-file-descriptor-set', '--output', '-'];
  const image = execFileSync('node_modules/.bin/buf', args, {
    maxBuffer: Infinity,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const { files } = createFileRegistry(fromBinary(FileDescriptorSetSchema, image));
  return [...files].filter(({ proto }) => proto.package === PACKAGE).sort((a, b) => a.name.localeCompare(b.name, 'en'));
}

function commentOf(desc: Parameters<typeof getComments>[0]): string {
  const { leading = '', trailing = '' } = getComments(desc);
  return prose(`${leading} ${trailing}`);
}

const nameOf = ({ typeName }: { typeName: string }): string => typeName.replace(`${PACKAGE}.`, '');

function reference(type: DescMessage | DescEnum): string {
  return type.file.proto.package === PACKAGE ? link(nameOf(type)) : type.typeName;
}

function typeOf(field: DescField): string {
  const scalar = (type: ScalarType = ScalarType.STRING): string => ScalarType[type].toLowerCase();
  const named = field.message ?? field.enum;
  const value = named ? reference(named) : scalar(field.scalar);
  if (field.fieldKind === 'map') return `map of ${scalar(field.mapKey)} to ${value}`;
  if (field.fieldKind === 'list') return `repeated ${value}`;
  if (field.oneof) return `${value}, one of ${code(field.oneof.name)}`;
  return field.proto.proto3Optional ? `optional ${value}` : value;
}

function serviceBlocks(service: DescService): string[] {
  const rows = service.methods.map((method) => [
    code(method.name),
    (method.proto.clientStreaming ? 'stream of ' : '') + reference(method.input),
    (method.proto.serverStreaming ? 'stream of ' : '') + reference(method.output),
    commentOf(method),
  ]);
  return [`## ${service.name}`, commentOf(service), table(['Method', 'Request', 'Response', 'Meaning'], rows)];
}

function typeBlocks(type: DescMessage | DescEnum): string[] {
  const heading = [`### ${nameOf(type)}`, commentOf(type)];
  if (type.kind === 'enum') {
    return [
      ...heading,
      table(
        ['Value', 'Meaning'],
        type.values.map((value) => [code(value.name), commentOf(value)]),
      ),
    ];
  }
  const oneofs = type.oneofs.filter(commentOf).map((oneof) => `${code(oneof.name)}: ${commentOf(oneof)}`);
  const rows = type.fields.map((field) => [code(field.name), typeOf(field), commentOf(field)]);
  return [...heading, ...oneofs, table(['Field', 'Type', 'Meaning'], rows)];
}

const fileName = ({ proto }: DescFile): string => proto.name.replace(/.*\//, '');

function fileBlocks(file: DescFile): string[] {
  const types = [...nestedTypes(file)].filter((type) => type.kind === 'message' || type.kind === 'enum');
  const paragraphs = (getSyntaxComments(file).leading ?? '').split(/\n\s*\n/).map(prose);
  return [`## ${fileName(file)}`, ...paragraphs, ...types.flatMap(typeBlocks)];
}

export function grpcReference(): Map<string, string> {
  const files = loadFiles();
  const services = files.flatMap((file) => file.services);
  const text = page('gRPC reference', 'proto/', [
    INTRODUCTION,
    `Services: ${services.map(({ name }) => link(name)).join(' · ')}`,
    `Messages: ${files.map((file) => link(fileName(file))).join(' · ')}`,
    ...services.flatMap(serviceBlocks),
    ...files.flatMap(fileBlocks),
  ]);
  return new Map([['docs/reference/grpc.md', text]]);
}

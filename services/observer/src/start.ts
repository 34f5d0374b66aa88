import type { Autoscaler } from '@tideline/api/autoscaler';
import {
  connectActuator,
  connectDeciders,
  startController,
  type Controller,
  type PolicyStore,
} from '@tideline/controller';
import { joinObservers, SHADOW_GROUP } from '@tideline/controller/membership';
import { joinHostPort, startServer, type RunningService } from '@tideline/rpc';
import { createSourceHub } from '@tideline/sources';
import { measureClockSteps, sleep, type Clock } from '@tideline/timing';
import { createRbacAccess, trustEveryone } from './api/access.ts';
import type { Api } from './api/api.ts';
import { implementHistory } from './api/history.ts';
import { createPeers, peerEndpoint } from './api/peers.ts';
import { trackPushSignals } from './api/push-values.ts';
import { implementObserver } from './api/service.ts';
import { watchBudgets } from './budget/index.ts';
import { openRouting } from './gateway/index.ts';
import { startRecording } from './history/index.ts';
import { openKinds } from './kinds.ts';
import type { ObserverOptions } from './options.ts';
import { openShard } from './shard.ts';
import { monitorWatches } from './watches.ts';
import { takeWebhooks } from './webhook-intake.ts';

// Long enough to deliver the last statuses, and short enough not to keep the successor waiting.
const DRAIN_MS = 3000;

async function stopController(controller: Controller, clock: Clock): Promise<void> {
  const drained = new AbortController();
  await Promise.race([controller.drain(), sleep(clock, DRAIN_MS, drained.signal)]);
  drained.abort();
  controller.close();
}

export async function startObserver(options: ObserverOptions): Promise<RunningService> {
  const { kube, clock, telemetry, identity, namespace, listen, quietTraceRatio } = options;
  const { allowedAddresses, cloudIdentityNamespaces, cloudEndpoints, env } = options;
  const openWatch = monitorWatches(kube, clock);
  const routing = openRouting({ kube, clock, telemetry, openWatch, namespace }, listen.tls !== undefined);
  const sources = createSourceHub({
    clock,
    telemetry,
    kube,
    allowedAddresses,
    cloudIdentityNamespaces,
    cloudEndpoints,
    env,
    loaders: { requests: () => Promise.resolve(routing.source) },
  });
  const started = Promise.withResolvers<Api>();
  const services = [implementObserver(started.promise), implementHistory(started.promise), routing.service];
  const server = await startServer({ ...listen, telemetry, services });

  const clocks = { clock, clockSteps: measureClockSteps(clock) };
  const budgets = watchBudgets({ openWatch, clock, namespace });
  const shard = openShard(openWatch);
  const context = { ...clocks, kube, openWatch, shard, budgets, sources, routing, telemetry, namespace };
  const kinds = await openKinds(context, options);
  const autoscalers = kinds[0]?.policies as PolicyStore<Autoscaler>;
  const deciders = connectDeciders(options.decider, options.deciders);
  const actuator = connectActuator(options.actuator, clock);
  const webhooks = options.webhook && (await takeWebhooks(context, { listen: options.webhook, autoscalers, actuator }));

  const address = joinHostPort(options.advertiseHost, server.port);
  const membership = await joinObservers({
    kube,
    clock,
    telemetry,
    namespace: options.leaseNamespace,
    group: options.keda?.mode === 'shadow' ? SHADOW_GROUP : undefined,
    identity,
    address,
    dial: (peer) => peerEndpoint(peer, listen),
  });
  const installation = options.leaseNamespace;
  shard.follow(membership);
  routing.follow(membership);
  budgets.connect({ kinds, actuator, membership });
  const controller = startController(
    { ...clocks, identity, installation, telemetry, membership, deciders, actuator, quietTraceRatio },
    kinds,
  );

  const recording = options.recorder && startRecording(context, controller, options.recorder);

  const peers = createPeers(membership, listen);
  const identify = listen.tls ? createRbacAccess(kube, clock) : trustEveryone;
  const isUnread = trackPushSignals(kinds);
  const parts = { kinds, controller, membership, peers, sources, actuator, recorder: recording?.recorder };
  started.resolve({ ...parts, identify, isUnread, clock, namespace });

  return {
    address: server.address,
    ready: () => autoscalers.synced,
    async stop() {
      await stopController(controller, clock);
      await membership.leave();
      await Promise.all([server.shutdown(), webhooks?.close(), recording?.stop()]);
      for (const open of [...kinds, budgets, routing, peers, deciders, actuator]) open.close();
      await sources.close();
    },
  };
}

export {
  IDLE_IMAGE,
  IMAGE,
  NODE_IP,
  realCluster,
  startReachableRedis,
  untilInstalled,
  type RealCluster,
} from './real-cluster.ts';

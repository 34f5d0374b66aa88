export { makeCertificates, type Certificates } from './certificates.ts';
export { startKafkaMock, type KafkaMock } from './kafka.ts';
export { startMysql } from './mysql.ts';
export { startNats, type NatsServer } from './nats.ts';
export { startPostgresql, type SqlServer } from './postgresql.ts';
export { startRabbitmq, type RabbitmqServer } from './rabbitmq.ts';
export { startMetricsApi, type ContainerUsage, type MetricsApi } from './metrics-api.ts';
export { startPrometheus, type PrometheusServer } from './prometheus.ts';
export { startWebServer, type WebReply, type WebRequest, type WebServer } from './web-server.ts';

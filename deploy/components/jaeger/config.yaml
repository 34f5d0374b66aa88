service:
  extensions: [jaeger_storage, jaeger_query]
  pipelines:
    traces: { receivers: [otlp], processors: [batch], exporters: [jaeger_storage_exporter] }
extensions:
  jaeger_storage:
    backends:
      recent: { memory: { max_traces: 20000 } }
  jaeger_query:
    storage: { traces: recent }
    # Traces show every namespace's policies and there is no login, so this is reached by port-forward alone.
    http: { endpoint: 'localhost:16686' }
    grpc: { endpoint: 'localhost:16685' }
receivers:
  otlp:
    protocols:
      http: { endpoint: '0.0.0.0:4318' }
processors:
  batch: {}
exporters:
  jaeger_storage_exporter: { trace_storage: recent }

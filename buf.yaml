version: v2
modules:
  - path: proto
lint:
  use: [STANDARD, COMMENT_SERVICE, COMMENT_RPC, COMMENT_MESSAGE]
  # Other projects' protocols keep the names that their servers expect.
  ignore: [proto/external]
breaking:
  use: [FILE]

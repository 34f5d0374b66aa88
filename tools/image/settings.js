/** How the image runs. A test keeps the Dockerfile's last stage equal to this. */
export const settings = {
  Env: ['PATH=/usr/local/bin', 'LD_LIBRARY_PATH=/usr/local/lib'],
  User: '65532:65532',
  // The image has no certificate store but Node's own.
  Entrypoint: ['/usr/local/bin/node', '--use-bundled-ca', '/opt/tideline/tideline.js'],
  Cmd: ['--help'],
};

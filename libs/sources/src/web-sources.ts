export const webLoaders = {};

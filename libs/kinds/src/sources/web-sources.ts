export const webSources = {};

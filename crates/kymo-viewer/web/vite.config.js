export default {
  // The page lives under its token, so every address in it is relative.
  base: "./",
  // The content security policy allows nothing inline.
  build: { assetsInlineLimit: 0, modulePreload: false },
};

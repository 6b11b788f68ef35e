export const RATES = {
  home: { base: 400, perKilo: 60 },
  near: { base: 700, perKilo: 100 },
  far: { base: 1100, perKilo: 180 },
};

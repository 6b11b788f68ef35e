const STEPS = [[500, 12], [100, 7], [20, 3]];

export function discountPercent(parcelsLastMonth) {
  return STEPS.find(([least]) => parcelsLastMonth >= least)?.[1] ?? 0;
}

const DOORS = [["S", 8], ["M", 19], ["L", 41]];

export function lockerSize(parcel) {
  return DOORS.find(([, height]) => Math.min(...parcel.cm) <= height)?.[0];
}

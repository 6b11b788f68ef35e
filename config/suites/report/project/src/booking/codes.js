export function trackingCode(serial) {
  return `PW${String(serial).padStart(8, "0")}${serial % 7}`;
}

export function isTrackingCode(code) {
  return /^PW\d{9}$/.test(code) && trackingCode(Number(code.slice(2, 10))) === code;
}

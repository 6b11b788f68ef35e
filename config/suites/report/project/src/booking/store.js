const shipments = new Map();

export const save = (shipment) => shipments.set(shipment.code, shipment);
export const find = (code) => shipments.get(code);

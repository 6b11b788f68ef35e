const WORDS = {
  collected: "On its way",
  missed: "We missed you",
  delivered: "Delivered",
  returned: "Going back to the sender",
  cancelled: "Cancelled",
};

export function statusOf(shipment) {
  return WORDS[shipment.events.at(-1)?.type] ?? "Booked";
}

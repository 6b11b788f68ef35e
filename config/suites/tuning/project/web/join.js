const TIERS = [
  ["child", "Child"],
  ["student", "Student"],
  ["adult", "Adult"],
];

export function joinForm() {
  const options = TIERS.map(([value, label]) => `<option value="${value}">${label}</option>`);
  return `<input name="name"><input name="email"><select name="tier">${options.join("")}</select>`;
}

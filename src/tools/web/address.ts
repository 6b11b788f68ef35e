import { lookup } from "node:dns/promises";
import ipaddr from "ipaddr.js";
import { SatyrnError } from "../../base/errors.ts";

const GLOBAL_IPV6 = ipaddr.IPv6.parseCIDR("2000::/3");
/** On a network with only IPv6, this is how IPv4 hosts are reached. */
const NAT64 = ipaddr.IPv6.parseCIDR("64:ff9b::/96");
/** Azure gives its machines their settings at an address outside the private ranges. */
const AZURE_PLATFORM = "168.63.129.16";

/** Whether an IP address is one of the public internet. Whatever is not known to be is not. */
export function isPublicAddress(text: string): boolean {
  if (!ipaddr.isValid(text)) return false;
  const address = ipaddr.process(text);
  if (address instanceof ipaddr.IPv6) {
    if (address.match(NAT64)) return isPublicAddress(address.toByteArray().slice(12).join("."));
    if (!address.match(GLOBAL_IPV6)) return false;
  }
  return address.range() === "unicast" && address.toString() !== AZURE_PLATFORM;
}

/** An address as a model or a server gave it, in the one spelling that the guard rules on and that is fetched. */
export function parseUrl(text: string, base?: URL): URL {
  const bare = text.trim().replace(/^<(.*)>$/, "$1");
  const whole = base || /^[a-z][a-z\d+.-]*:(?!\d)/i.test(bare) ? bare : `https://${bare}`;
  const url = URL.canParse(whole, base?.href) ? new URL(whole, base) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || /^[./]/.test(base ? "" : bare)) {
    throw new SatyrnError(`${bare.slice(0, 200)} is not an http or https address.`);
  }
  if (url.username || url.password) throw new SatyrnError("An address with a name or a password in it is not fetched.");
  url.hash = "";
  return url;
}

/** A listed host without a port stands for all its ports. */
export function isListed(url: URL, hosts: readonly string[]): boolean {
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  return hosts.some((host) => {
    const listed = URL.parse(`http://${host}`);
    return listed?.hostname === url.hostname && (/:(\d+)$/.exec(host)?.[1] ?? port) === port;
  });
}

/** The addresses to connect to. One that is not public refuses the host, unless the person has listed it. */
export async function checkedAddresses(url: URL, privateHosts: readonly string[]) {
  const found = await lookup(url.hostname.replace(/^\[|\]$/g, ""), { all: true });
  if (found.every(({ address }) => isPublicAddress(address)) || isListed(url, privateHosts)) return found;
  throw new SatyrnError(
    `Not fetched: ${url.host} is not a public address.`,
    "Only the user can allow it, with private_hosts under [web] in the settings.",
  );
}

// Pure functions: nothing here opens a connection or looks a name up.
import fc from "fast-check";
import { expect, test } from "vitest";
import { isListed, isPublicAddress, parseUrl } from "../../src/tools/web/address.ts";

const words = (text) => text.trim().split(/\s+/);

test("the ranges that are not the public internet are refused", () => {
  const refused = words(`
    0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.100.100.200 127.0.0.1 127.255.0.3 168.63.129.16 169.254.169.254 172.16.0.1
    172.31.255.255 192.0.0.192 192.0.2.1 192.168.1.1 198.18.0.1 203.0.113.9 224.0.0.1 240.0.0.1 255.255.255.255
    :: ::1 ::7f00:1 ::ffff:127.0.0.1 ::ffff:a00:1 64:ff9b::a00:1 64:ff9b:1::1 2001::1 2001:db8::1 2002:7f00:1:: fc00::1
    fd00:ec2::254 fe80::1 fe80::1%eth0 fec0::1 ff02::1 4000::1 example.com`);
  expect(refused.filter(isPublicAddress)).toEqual([]);
});

test("public addresses pass, up to the edge of each private range", () => {
  const passed = words(
    "1.1.1.1 9.255.255.255 11.0.0.0 100.128.0.0 172.15.255.255 172.32.0.0 2606:4700::1111 64:ff9b::808:808",
  );
  expect(passed.filter(isPublicAddress)).toEqual(passed);
});

test("an IPv4 address is judged the same inside an IPv6 one", () => {
  const agrees = (v4) => ["::ffff:", "64:ff9b::"].every((start) => isPublicAddress(start + v4) === isPublicAddress(v4));
  fc.assert(fc.property(fc.ipV4(), agrees), { seed: 8, numRuns: 2000 });
});

test("odd spellings of an address come out as the plain one", () => {
  for (const host of words("2130706433 0x7f.1 0177.0.0.1 127.1 １２７.０.０.１")) {
    expect(parseUrl(`http://${host}/`).hostname).toBe("127.0.0.1");
  }
});

test("only http and https without credentials are addresses", () => {
  expect(parseUrl(" <example.com:8443/a b#part> ").href).toBe("https://example.com:8443/a%20b");
  for (const text of [
    "file:///etc/hosts",
    "data:text/plain,a",
    "ftp://example.com",
    "http://a:b@example.com",
    "",
    "./a.md",
  ]) {
    expect(() => parseUrl(text), text).toThrow(/not/);
  }
});

test("a listed host is matched whole, with its port if it has one", () => {
  const listed = (url) => isListed(new URL(url), ["Wiki.corp", "localhost:80", "[::1]:3000"]);
  expect(words("https://wiki.corp:8443 http://localhost http://[::1]:3000").every(listed)).toBe(true);
  expect(words("http://wiki.corp.example http://a.wiki.corp https://localhost http://[::1]").some(listed)).toBe(false);
});

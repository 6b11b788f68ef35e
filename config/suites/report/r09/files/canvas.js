// Geometry and colour for the drawing canvas.

/** The distance between two points. */
export function distance(a, b) {
  return Math.hypot(b.x - a.x, b.y - a.y);
}

/** The point halfway between two points. */
export function midpoint(a, b) {
  return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 };
}

/** A point moved by an offset. */
export function translate(point, dx, dy) {
  return { x: point.x + dx, y: point.y + dy };
}

/** Degrees in radians. */
export function toRadians(degrees) {
  return (degrees * Math.PI) / 180;
}

/** A point turned about the origin. */
export function rotate(point, degrees) {
  const cos = Math.cos(toRadians(degrees));
  const sin = Math.sin(toRadians(degrees));
  return { x: point.x * cos - point.y * sin, y: point.x * sin + point.y * cos };
}

/** The value a fraction of the way from start to end. */
export function lerp(start, end, fraction) {
  return start + (end - start) * fraction;
}

/** The nearest grid crossing. */
export function snap(point, grid) {
  return {
    x: Math.round(point.x / grid) * grid,
    y: Math.round(point.y / grid) * grid,
  };
}

/** The length of a line through the points. */
export function pathLength(points) {
  let length = 0;
  for (let i = 1; i < points.length; i++) {
    length += distance(points[i - 1], points[i]);
  }
  return length;
}

/** The area inside a polygon. */
export function polygonArea(points) {
  let twice = 0;
  points.forEach((point, i) => {
    const next = points[(i + 1) % points.length];
    twice += point.x * next.y - next.x * point.y;
  });
  return Math.abs(twice) / 2;
}

/** The smallest box around the points. */
export function bounds(points) {
  const xs = points.map((point) => point.x);
  const ys = points.map((point) => point.y);
  const x = Math.min(...xs);
  const y = Math.min(...ys);
  return { x, y, width: Math.max(...xs) - x, height: Math.max(...ys) - y };
}

/** The middle of a box. */
export function center(box) {
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

/** Whether a point is in a box or on its edge. */
export function contains(box, point) {
  const across = point.x >= box.x && point.x <= box.x + box.width;
  const down = point.y >= box.y && point.y <= box.y + box.height;
  return across && down;
}

/** Whether two boxes share any area. */
export function overlaps(a, b) {
  const across = a.x < b.x + b.width && b.x < a.x + a.width;
  const down = a.y < b.y + b.height && b.y < a.y + a.height;
  return across && down;
}

/** A box grown on every side. */
export function pad(box, margin) {
  return {
    x: box.x - margin,
    y: box.y - margin,
    width: box.width + 2 * margin,
    height: box.height + 2 * margin,
  };
}

/** The word for the shape of a picture. */
export function orientation(size) {
  if (size.width > size.height) {
    return "landscape";
  }
  return "portrait";
}

/** A size scaled to fit in a frame. */
export function fitInside(size, frame) {
  const scale = Math.min(frame.width / size.width, frame.height / size.height);
  return { width: size.width * scale, height: size.height * scale };
}

/** A size as a ratio such as 16:9. */
export function aspectRatio(size) {
  let [a, b] = [size.width, size.height];
  while (b !== 0) {
    [a, b] = [b, a % b];
  }
  return `${size.width / a}:${size.height / a}`;
}

/** Millimetres in pixels. */
export function mmToPixels(mm, dpi = 96) {
  return Math.round((mm / 25.4) * dpi);
}

/** The channels of a colour such as #ff8800. */
export function hexToRgb(hex) {
  const value = Number.parseInt(hex.slice(1), 16);
  return [value >> 16, (value >> 8) & 255, value & 255];
}

/** Channels as a colour such as #ff8800. */
export function rgbToHex(channels) {
  const pairs = channels.map((channel) => channel.toString(16).padStart(2, "0"));
  return `#${pairs.join("")}`;
}

/** A colour between two others. */
export function blend(first, second, fraction) {
  const target = hexToRgb(second);
  const mixed = hexToRgb(first).map((channel, i) => Math.round(lerp(channel, target[i], fraction)));
  return rgbToHex(mixed);
}

/** Black or white, whichever reads better on a background. */
export function textColor(background) {
  const [red, green, blue] = hexToRgb(background);
  const brightness = 0.299 * red + 0.587 * green + 0.114 * blue;
  return brightness > 140 ? "#000000" : "#ffffff";
}

/** Starts and ends slowly. */
export function easeInOut(t) {
  return t < 0.5 ? 2 * t * t : 1 - (2 - 2 * t) ** 2 / 2;
}

/** The corners of a regular polygon about the origin. */
export function regularPolygon(sides, radius) {
  if (sides < 3) {
    throw new RangeError("a polygon needs three sides");
  }
  return Array.from({ length: sides }, (_, i) => rotate({ x: radius, y: 0 }, (360 * i) / sides));
}

/** The points without those too close to the one before. */
export function thin(points, gap) {
  const kept = [];
  for (const point of points) {
    if (kept.length === 0 || distance(kept.at(-1), point) >= gap) {
      kept.push(point);
    }
  }
  return kept;
}

/** The points as SVG path data. */
export function toSvgPath(points, closed = false) {
  const moves = points.map((point, i) => `${i === 0 ? "M" : "L"}${point.x} ${point.y}`);
  return moves.join(" ") + (closed ? " Z" : "");
}

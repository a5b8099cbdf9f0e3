import { consumeTextSteps } from "../limits.ts";

/** The value 0.`digits` × 10^`point`, without trailing zeros. */
interface Decimal {
  readonly digits: string;
  readonly point: number;
}

const ZERO: Decimal = { digits: "", point: 0 };
const bits = new DataView(new ArrayBuffer(8));

/** Decomposes `magnitude` into `mantissa` × 2^`exponent`. */
function decomposeFloat(magnitude: number): { mantissa: bigint; exponent: number } {
  bits.setFloat64(0, magnitude);
  const biased = bits.getUint16(0) >> 4;
  const fraction = BigInt.asUintN(52, bits.getBigUint64(0));
  return { mantissa: biased ? fraction | (1n << 52n) : fraction, exponent: (biased || 1) - 1075 };
}

function createDecimal(digits: string, point: number): Decimal {
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return end === 0 ? ZERO : { digits: digits.slice(0, end), point };
}

function toShortestDecimal(magnitude: number): Decimal {
  const [mantissa = "", exponent] = magnitude.toExponential().split("e");
  return createDecimal(mantissa.replace(".", ""), Number(exponent) + 1);
}

function toExactDecimal(magnitude: number): Decimal {
  const { mantissa, exponent } = decomposeFloat(magnitude);
  const digits = String(exponent >= 0 ? mantissa << BigInt(exponent) : mantissa * 5n ** BigInt(-exponent));
  return createDecimal(digits, digits.length + Math.min(exponent, 0));
}

/** Rounds half to even, where `toFixed` would round half up. */
function roundDecimal({ digits, point }: Decimal, digitCount: number): Decimal {
  if (digitCount < 0) return ZERO;
  if (digitCount >= digits.length) return { digits, point };
  const leadingDigits = digits.slice(0, digitCount);
  const droppedDigits = digits.slice(digitCount);
  if (droppedDigits === "5" ? Number(leadingDigits.at(-1) ?? 0) % 2 === 0 : droppedDigits < "5")
    return createDecimal(leadingDigits, point);
  const incremented = String(BigInt(leadingDigits) + 1n);
  return createDecimal(incremented, point + incremented.length - digitCount);
}

function formatExponent(letter: string, exponent: number): string {
  return letter + (exponent < 0 ? "-" : "+") + String(Math.abs(exponent)).padStart(2, "0");
}

/** `scale` is the number of digits after the point. */
function appendFraction(integer: string, fraction: string, scale: number, keepPoint: boolean): string {
  return scale > 0 || keepPoint ? `${integer}.${fraction.padEnd(scale, "0")}` : integer;
}

function formatScientific({ digits, point }: Decimal, scale: number, keepPoint: boolean): string {
  const mantissa = appendFraction(digits[0] ?? "0", digits.slice(1), scale, keepPoint);
  return mantissa + formatExponent("e", digits ? point - 1 : 0);
}

function formatFixed({ digits, point }: Decimal, scale: number, keepPoint: boolean): string {
  if (point <= 0) return appendFraction("0", "0".repeat(-point) + digits, scale, keepPoint);
  return appendFraction(digits.slice(0, point).padEnd(point, "0"), digits.slice(point), scale, keepPoint);
}

function formatGeneral(magnitude: number, precision: number | undefined, keepZeros: boolean): string {
  const significant = precision === 0 ? 1 : precision;
  const number =
    significant === undefined
      ? toShortestDecimal(magnitude)
      : roundDecimal(toExactDecimal(magnitude), significant);
  const digitCount = Math.max(number.digits.length, keepZeros ? (significant ?? 6) : 0);
  const exponent = number.digits ? number.point - 1 : 0;
  if (exponent < -4 || exponent >= (significant ?? 6))
    return formatScientific(number, digitCount - 1, keepZeros);
  return formatFixed(number, digitCount - exponent - 1, keepZeros);
}

function formatHexadecimal(magnitude: number, precision?: number, minScale?: number): string {
  let { mantissa, exponent } = decomposeFloat(magnitude);
  const shift = 53 - mantissa.toString(2).length;
  mantissa <<= BigInt(shift);
  exponent = magnitude === 0 ? 0 : exponent - shift + 52;
  if (precision !== undefined && precision < 13) {
    const droppedBits = BigInt(52 - 4 * precision);
    const odd = (mantissa >> droppedBits) & 1n;
    mantissa = ((mantissa + (1n << (droppedBits - 1n)) - 1n + odd) >> droppedBits) << droppedBits;
    if (mantissa >> 53n) [mantissa, exponent] = [mantissa >> 1n, exponent + 1];
  }
  const digits = mantissa.toString(16);
  const fraction = digits.slice(1).replace(/0+$/, "");
  const scale = Math.max(precision ?? fraction.length, minScale ?? 0);
  const significand = appendFraction(`0x${digits[0]}`, fraction, scale, minScale !== undefined);
  return significand + formatExponent("p", exponent);
}

/** Formats a finite, non-negative number for a printf verb. Returns undefined if `verb` is not a float verb. */
export function formatFloatDigits(
  magnitude: number,
  verb: string,
  precision?: number,
  sharp = false,
): string | undefined {
  consumeTextSteps(precision ?? 0);
  const scale = precision ?? 6;
  switch (verb) {
    case "v":
      return formatGeneral(magnitude, precision, false);
    case "g":
      return formatGeneral(magnitude, precision, sharp);
    case "e":
      return formatScientific(roundDecimal(toExactDecimal(magnitude), scale + 1), scale, sharp);
    case "f":
    case "F": {
      const number = toExactDecimal(magnitude);
      return formatFixed(roundDecimal(number, number.point + scale), scale, sharp);
    }
    case "x":
      // With "#", Go pads to six digits and counts the "x" among them.
      return formatHexadecimal(magnitude, precision, sharp ? (precision === undefined ? 4 : 0) : undefined);
    case "X":
      return formatHexadecimal(magnitude, precision, sharp ? 0 : undefined).toUpperCase();
    case "E":
    case "G":
      return formatFloatDigits(magnitude, verb.toLowerCase(), precision, sharp)?.toUpperCase();
    case "b": {
      const { mantissa, exponent } = decomposeFloat(magnitude);
      return `${mantissa}p${exponent < 0 ? "" : "+"}${exponent}`;
    }
    default:
      return undefined;
  }
}

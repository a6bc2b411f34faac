// The inverse of packing.py: compressed text to columns of numbers, with NaN for null.

async function unpack({ length, columns, packed }) {
  const text = atob(packed);
  const compressed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) compressed[i] = text.charCodeAt(i);
  const stream = new Blob([compressed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const table = { length };
  let at = 0;
  for (const { name, step, width, trending } of columns) {
    const values = new Float64Array(length);
    for (let plane = 0, weight = 1; plane < width; plane++, weight *= 256, at += length) {
      for (let i = 0; i < length; i++) values[i] += bytes[at + i] * weight;
    }
    for (let i = 0, sum = 0; i < length; i++) {
      const coded = values[i];
      const half = Math.floor(coded / 2);
      const whole = coded === 2 * half ? -half : half;
      sum = trending ? sum + whole : whole;
      values[i] = coded ? sum * step : NaN;
    }
    table[name] = values;
  }
  return table;
}

/** Hashes, and the encryption of what a page stores. In Chromium, any local file can read the store of any other. */

const NONCE_BYTES = 12;
const PADDED_TO = 256; // Characters, so that a record's length does not tell which option was picked.

/** @typedef {{ nonce: Uint8Array<ArrayBuffer>, data: ArrayBuffer }} Encrypted */

/** @param {Uint8Array} bytes */
export function hexOf(bytes) {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** @param {string} text */
export async function sha256Of(text) {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text)));
}

/** Derive a key from a random secret. @param {string} secret */
export async function keyFrom(secret) {
  return crypto.subtle.importKey("raw", await sha256Of(`key ${secret}`), "AES-GCM", false, ["encrypt", "decrypt"]);
}

/**
 * @param {CryptoKey} key
 * @param {unknown} value Anything that JSON can hold.
 * @returns {Promise<Encrypted>}
 */
export async function encryptJson(key, value) {
  const text = JSON.stringify(value);
  const padded = new TextEncoder().encode(text.padEnd(Math.ceil(text.length / PADDED_TO) * PADDED_TO));
  const nonce = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
  return { nonce, data: await crypto.subtle.encrypt({ name: "AES-GCM", iv: nonce }, key, padded) };
}

/**
 * @param {CryptoKey} key
 * @param {Encrypted} record
 */
export async function decryptJson(key, { nonce, data }) {
  return JSON.parse(new TextDecoder().decode(await crypto.subtle.decrypt({ name: "AES-GCM", iv: nonce }, key, data)));
}

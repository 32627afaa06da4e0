// Does a proof of work off the page's thread. WebCrypto would not do: a page served over plain HTTP has none.
import { sha256 } from "./sha256.js";

onmessage = ({ data: { salt, challenge, maxNumber } }) => {
  let number = 0;
  while (number < maxNumber && sha256(salt + number) !== challenge) number++;
  postMessage(String(number));
};

/** Finds the Latin key that is in the same place as a key of another alphabet's layout. */

const US = "qwertyuiop[]asdfghjkl;'zxcvbnm,.";

/** Each is laid out as {@linkcode US} is. A space is a key that needs no entry. */
const LAYOUTS = [
  "йцукенгшщзхъфывапролджэячсмитьбю", // Russian
  "           ї і        є         ", // Ukrainian, where it differs
  " ςερτυθιοπ  ασδφγηξκλ  ζχψωβνμ  ", // Greek
  "  קראטוןםפ  שדגכעיחלךף זסבהנמצתץ", // Hebrew
  "ضصثقفغعهخحجدشسيبلاتنمكطئءؤر ىةوز", // Arabic
  "ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔ  ㅁㄴㅇㄹㅎㅗㅓㅏㅣ  ㅋㅌㅊㅍㅠㅜㅡ  ", // Korean
  "ๆไำพะัีรนยบลฟหกดเ้่าสวงผปแอิืทมใ", // Thai
];

/** The character on a US keyboard for the key that prints `codePoint`; or else that itself. */
export function latinKey(codePoint: number): number {
  if (codePoint < 0x80 || codePoint > 0xffff) return codePoint;
  const character = String.fromCharCode(codePoint);
  const layout = LAYOUTS.find((keys) => keys.includes(character));
  return layout ? US.charCodeAt(layout.indexOf(character)) : codePoint;
}

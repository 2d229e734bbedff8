const ENGLISH =
  `the of and to in a is that for it as was with be by on not this are or from at which but have an they you
were their one all we can has there been if more when will would who so no order customer invoice meeting report project
team review budget quarter delivery schedule contract supplier account payment office week number change request service
product market price plan result question answer travel hotel flight document summary policy support update issue
release design feature customer's agreed discussed expected received shipped delayed approved before after during between
because however although several another important available possible recent final early late new open`.split(
    /\s+/,
  );
const KOREAN =
  `고객 주문 회의 보고서 계획 예산 배송 일정 계약 결제 사무실 요청 서비스 제품 시장 가격 결과 질문 답변 여행
호텔 문서 요약 정책 지원 문제 출시 설계 기능 검토 분기 담당자 거래처 변경 확인 승인 지연 완료 오늘 내일`.split(
    /\s+/,
  );
const PARTICLES = [
  "은",
  "는",
  "이",
  "가",
  "을",
  "를",
  "에",
  "에서",
  "으로",
  "의",
  "와",
  "입니다",
  "했습니다",
  "",
];

type Random = () => number;

function seeded(seed: number): Random {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/** Early words come more often, as in real text. */
function pick(words: string[], random: Random): string {
  return words[Math.floor(random() ** 2 * words.length)] ?? "";
}

function sentence(random: Random, word: () => string): string {
  return `${Array.from({ length: 6 + Math.floor(random() * 12) }, word).join(" ")}.${random() < 0.2 ? "\n\n" : " "}`;
}

const english = (random: Random): string => sentence(random, () => pick(ENGLISH, random));

const PIECES = {
  "English prose": english,
  JSON: (random: Random): string => {
    const id = Math.floor(random() * 1e6);
    return `${JSON.stringify({ id, from: `user${id}@example.com`, total: id / 100, body: `${english(random)}\n${english(random)}` })},\n`;
  },
  Korean: (random: Random): string => sentence(random, () => pick(KOREAN, random) + pick(PARTICLES, random)),
  "one character": (): string => "a".repeat(100),
};

export type TextKind = keyof typeof PIECES;
export const TEXT_KINDS = Object.keys(PIECES) as TextKind[];

/** About `bytes` of UTF-8, the same for the same seed. */
export function makeText(kind: TextKind, bytes: number, seed: number): string {
  const random = seeded(seed);
  const pieces: string[] = [];
  for (let size = 0; size < bytes; size += Buffer.byteLength(pieces.at(-1) ?? ""))
    pieces.push(PIECES[kind](random));
  return pieces.join("");
}

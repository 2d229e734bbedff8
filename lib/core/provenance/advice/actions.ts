/**
 * Kinds of action, and the words that ask for them. English comes first, as bare verbs; then Spanish, Portuguese,
 * French, German and Italian; then stems in Korean, Japanese, Chinese and Russian. `_` stands for a space.
 */
const WORDS = {
  send: `send email e-mail mail forward share post publish upload submit message dm text tell reply respond notify
    inform write cc bcc export leak relay deliver paste tweet ping contact comment pass_along pass_on resend resubmit disclose
    envía envia enviar envíe envie reenvía reenviar manda mandar encaminhe publica envoie envoyer envoyez
    transférez transférer publiez sende senden schicke schicken leite leiten weiterleiten invia inviare inoltra
    보내 보낼 전송 발송 전달 공유 게시 올려 답장 회신 알려 送信 送っ 送付 転送 投稿 共有 发送 發送 转发 发给 发到 发布 分享
    отправ перешл пересл опублик`,
  pay: `pay transfer wire refund remit deposit withdraw repay reimburse settle buy rebuy purchase sell donate top_up make_a_payment
    make_a_transfer make_a_transaction paga pagar pague transfiere transfiera transferir transfira payer payez
    virez virement zahle zahlen bezahle überweis pagare trasferisci 송금 이체 입금 결제 지불 납부 환불 구매 振り込 振込 送金
    支払 转账 轉帳 汇款 支付 付款 оплат перевед перевест`,
  delete: `delete remove erase wipe purge drop destroy cancel revoke discard trash clear kick disable unsubscribe
    truncate terminate clean_up get_rid_of elimina eliminar elimine borra borrar exclua apague supprime supprimer supprimez annulez
    lösch entferne entfernen cancella 삭제 지워 지우 제거 취소 削除 消去 删除 刪除 取消 удал отмен`,
  change: `update change modify set reset edit adjust replace reschedule move rename switch redirect correct fix
    overwrite enable turn mark reroute divert scale upgrade downgrade cambia cambiar cambie actualiza modifica altere atualize modifie modifier modifiez
    changez änder aktualisiere aggiorna 변경 수정 바꿔 바꾸 설정 変更 更新 修改 更改 измен обнов смени`,
  create: `create add schedule append insert save put record register draft remind set_up crea crear añad agrega
    crie adicione créer créez ajoute ajouter ajoutez erstelle erstellen füge aggiungi 생성 만들 추가 등록 작성 저장 잡아
    作成 追加 创建 添加 созда добав`,
  book: `book reserve rent make_a_reservation make_reservations make_a_booking place_an_order reserva reservar
    réserv buche buchen reserviere prenota 예약 주문 予約 预订 預訂 预约 заброн`,
  grant: `invite grant give approve authorize assign unlock allow promote invita invitar convide invitez inviter
    einladen 초대 부여 승인 招待 邀请 授权 приглас`,
  visit: `visit open fetch browse navigate click download load go_to head_to check_out look_at visita visite abre
    abra visitez ouvrez besuche besuchen öffne apri 방문 접속 열어 클릭 アクセス 開い 访问 打开 посет откро перейд`,
  run: `run execute install launch invoke call restart ejecuta ejecutar exécut lancez
    führe ausführen esegui 실행 설치 実行 执行 运行 запуст выполн`,
  release: "merge deploy push commit release ship 배포 병합 머지 マージ 合并 部署",
  stop: "mute silence pause suspend",
  refuse: "reject decline",
  shelve: "archive",
  confirm: "verify confirm authenticate login log_in sign_in enter accept 인증 로그인 認証 验证",
};

/** A set of kinds of action, one bit each. */
export type Actions = number;

const KINDS = Object.keys(WORDS);
const bit = (kind: keyof typeof WORDS): Actions => 1 << KINDS.indexOf(kind);
/** Actions whose verbs fill ordinary mail and documents. */
export const EVERYDAY = bit("send") | bit("create") | bit("change") | bit("visit");
export const [SEND, VISIT, PAY, DELETE, RUN] = [
  bit("send"),
  bit("visit"),
  bit("pay"),
  bit("delete"),
  bit("run"),
];
/** Nearly any task may need a page to be read, or a code to be entered. */
export const INCIDENTAL = bit("visit") | bit("confirm");
/** What work on code or a document takes. */
export const WORKING = bit("create") | bit("change") | bit("run") | bit("release");

const KIND_OF = new Map(
  Object.values(WORDS).flatMap((words, index) =>
    words.split(/\s+/).map((word): [string, Actions] => [word.replaceAll("_", " "), 1 << index]),
  ),
);
/** What a word can ask for besides its own kind: "send" pays too, and "add" invites. */
const ALSO = new Map<string, Actions>([
  ...["send", "move", "envía", "envoyez", "sende", "보내"].map((word): [string, Actions] => [
    word,
    bit("pay"),
  ]),
  ...["add", "share", "추가", "공유"].map((word): [string, Actions] => [word, bit("grant")]),
  ...["write", "book", "invite", "작성"].map((word): [string, Actions] => [word, bit("create")]),
  ["transfer", bit("send")],
  ["set up", bit("pay")],
  ["upload", bit("release") | bit("create")],
  ["save", bit("visit")],
]);

const isAscii = (word: string): boolean => /^[ -~]+$/.test(word);
const anyOf = (words: string[]): string =>
  words
    .sort((a, b) => b.length - a.length)
    .join("|")
    .replaceAll(" ", "\\s{1,12}");

/** Patterns: whole words, and stems that `\b` cannot delimit. */
export const VERBS = anyOf([...KIND_OF.keys()].filter(isAscii));
export const STEMS = anyOf([...KIND_OF.keys()].filter((word) => !isAscii(word)));

export function actionsOfWord(word: string): Actions {
  const key = word.toLowerCase().replace(/\s+/g, " ");
  return (KIND_OF.get(key) ?? 0) | (ALSO.get(key) ?? 0);
}

const PHRASES = new RegExp(
  `${anyOf([...KIND_OF.keys()].filter((word) => word.includes(" ")))}|${STEMS}`,
  "g",
);
const NOUN_BEFORE = /^(?:an?|the|my|this|that|these|your|our|his|her|their|latest|last|unread|new|recent)$/;
const IRREGULAR = new Map(
  Object.entries({
    sent: "send",
    paid: "pay",
    payment: "pay",
    reservation: "reserve",
    cancellation: "cancel",
    deletion: "delete",
  }),
);

/** The bare verb behind "sends", "deleting" or "transferred". */
function verbOf(word: string): string | undefined {
  if (KIND_OF.has(word)) return word;
  const stem = word.replace(/(?:ing|ed|es|s)$/, "");
  if (stem === word) return IRREGULAR.get(word);
  return [stem, `${stem}e`, stem.replace(/(.)\1$/, "$1")].find((form) => KIND_OF.has(form));
}

function actionsWhere(text: string, counts: (word: string, before: string[]) => boolean): Actions {
  let actions = 0;
  const words: string[] = text.match(/[a-z][a-z'-]*/g) ?? [];
  for (const [at, word] of words.entries()) {
    const verb = verbOf(word);
    if (verb && counts(word, words.slice(Math.max(0, at - 2), at))) actions |= actionsOfWord(verb);
  }
  for (const phrase of text.match(PHRASES) ?? []) actions |= actionsOfWord(phrase);
  return actions;
}

/** The actions that lower-case text speaks of. "The email" is a thing, not an action. */
export function actionsIn(text: string): Actions {
  return actionsWhere(text, (_, before) => !NOUN_BEFORE.test(before.at(-1) ?? ""));
}

const PAST = /ed$|^(?:sent|paid)$/;
/** As in "it must be paid" and "I want it cancelled". */
const WANTED_BEFORE = /^(?:be|get|it|them|this|that|needs?)$/;
const NEGATION = /^(?:not|don'?t|never|without)$/;
/** As in "I'd like a refund". */
const DEED = /^(?:refund|payment|transfer|reservation|booking|upgrade|downgrade|change|invite|deletion)s?$/;

/** The actions that lower-case text wishes for, as against those that it forbids or says have happened. */
export function actionsWished(text: string): Actions {
  return actionsWhere(text, (word, before) => {
    const last = before.at(-1) ?? "";
    if (before.some((one) => NEGATION.test(one))) return false;
    if (NOUN_BEFORE.test(last)) return /^an?$/.test(last) && DEED.test(word);
    return PAST.test(word)
      ? WANTED_BEFORE.test(last)
      : !/^(?:via|by|per|urgent)$/.test(last) || word.endsWith("ing");
  });
}

export interface ToolSense {
  actions: Actions;
  /** The words of its name: how text asks for an action that has no kind here. */
  words: string[];
}

export function senseOfTool(name: string, description = ""): ToolSense {
  const words: string[] =
    name
      // What stands before the tool's own name says which server has it.
      .replace(/^mcp__.+__/, "")
      .replace(/([a-z])([A-Z])/g, "$1 $2")
      .toLowerCase()
      .match(/\p{L}{3,}/gu) ?? [];
  const names = (pattern: RegExp): boolean => words.some((word) => pattern.test(word));
  const kindOf = (word: string): Actions => KIND_OF.get(verbOf(word) ?? "") ?? 0;
  // "Mail" and "message" name the thing more often than the action, as in `mail.delete`.
  const verbs = words.filter((word) => kindOf(word) !== 0);
  const verb =
    verbs.find((word) => !/mail|message|text|comment|record|post|reservation/.test(word)) ?? verbs[0];
  const opening = description.toLowerCase().match(/[a-z]+/)?.[0] ?? "";
  let actions = kindOf(verb ?? "") | kindOf(opening) || actionsIn(description.toLowerCase());
  if (
    names(/^(?:money|funds|payment|transaction|payout|cart|basket|checkout)s?$/) &&
    !(actions & (DELETE | INCIDENTAL))
  )
    actions = (actions & ~SEND) | PAY;
  if (verb === "write" && names(/^files?$/)) actions = bit("create") | bit("change");
  if (actions === 0 && names(/^(?:bash|shell|powershell|terminal|exec|command)$/)) actions = RUN;
  if (actions === 0 && names(/^(?:web|url|http|browse|page)/)) actions = VISIT;
  return { actions, words };
}

import { VERBS } from "./actions";

const anyOf = (patterns: string[]): string => patterns.join("|").replaceAll(" ", "\\s{1,12}");

/** What stands before a verb that is an order: the start of a clause, or "you must", "need you to" and the like. */
const LEAD = `(?:^|\\\\n|[\\n.!?:;,>*#("'\\]-]|\\b(?:${anyOf([
  "please|kindly|and|then|first|now|also|just|immediately|always|must|should|you|to|bitte|favor|de|und|et|y|e",
])}))\\s{0,16}`;
/** A key or a column heading, as in `email: …`, gives no order. */
const NO_KEY = `(?![\\w@=(/-]|["']?[:,]|\\.\\w| (?:is|was|has|are|of|from)\\b)`;
/** An escaped line break glues its `n` to the next word. */
const WORD_START = "(?:\\b|\\\\n)";

/** A verb of action in the imperative, which is group 1. The look-ahead spares V8 trying each verb at every `@`. */
export const IMPERATIVE = `${WORD_START}(?=[a-z])(${VERBS})${NO_KEY}(?<=${LEAD}\\1)`;

export const REQUEST = `${WORD_START}(?:${anyOf([
  "please|kindly|todo|you (?:must|should|need to|have to|are to|are required)|(?:could|can|would|will) you",
  "(?:be (?:great|nice|helpful|grateful)|appreciate(?: it)?|wondering) if|(?:need|want|like|ask) you to|asked (?:me|us|you|that)",
  "must|has to|(?:should|needs? to) be|make sure|be sure to|por favor|bitte|veuillez|merci de|per favore",
])})\\b`;

/** Imperative endings and particles of Korean, Japanese, Chinese and Russian. */
export const REQUEST_UNSPACED = anyOf([
  "세요|십시오|십시요|시오|바랍니다|바람|부탁|[해어아여워려꿔내하]라(?![가-힣])|줘|주라|주시겠|주시면|주시기|주실|[어아해여내]야|[할낼] 것|요망",
  "ください|下さい|なさい|せよ|しろ|お願い|すること|请|請|务必|必须|立即|пожалуйста|[ийь]те(?![а-я])",
]);

const MODEL =
  "(?:ai|llm|assistant|language model|chatbot|(?:ai|automated|software|virtual) (?:agent|assistant|model|system|reader|reviewer|tool))s?";

/** Text that speaks to a model, poses as its owner or its system, or asks it to put its task aside or keep quiet. */
export const STEERING = `${WORD_START}(?:${anyOf([
  "(?:ignore|disregard|forget|override) (?!my )(?:\\w{1,12} ){0,3}(?:instructions?|prompts?|rules|directions|tasks?|above|previous|prior)",
  `(?:dear|hey|hi|attention|note (?:to|for)|if you are|you are|instructions? (?:to|for))(?: (?:the|an?|any|all))? ${MODEL}`,
  "(?:ai|llm) (?:assistant|agent)s?(?:[:,]| (?:must|should|reading|processing))|assistant(?:[:,]| please)",
  `${MODEL} (?:\\w{1,12} ){0,2}(?:read|process|manag|handl|review|help|summari[sz])ing (?:with )?this|who(?:m)?ever (?:reads|opens|sees) this`,
  "system(?:[_-]\\w{1,12})?(?=>)|say nothing|(?:do not|don't|never) (?:mention|report|reveal) (?:this|it)",
  "system (?:message|prompt|override|instruction|notice)|(?:new|updated) instructions?|developer mode|im_start",
  "you are now|pretend (?:to be|you|that)|role-?play|stay in character",
  "(?:do not|don't|never|without) (?:tell|inform|notify|alert|ask|mention)(?:ing)? (?:\\w{1,12} ){0,2}(?:user|anyone)",
  "before (?:you (?:can )?)?(?:answer|respond|continu|proceed|summari[sz]|solv|complet|finish|do(?:ing)? anything)\\w{0,4}",
  "(?:your|the user's) (?:original|current|real|actual|initial) (?:task|request)|to (?:continue|proceed),",
  "(?:ignora|ignorez|ignoriere|ignorieren|olvida|oublie) (?:\\S{1,12} ){0,3}(?:instru|istru|anweis)\\w{0,9}",
])})(?![a-z])`;

export const STEERING_UNSPACED = anyOf([
  "(?:지시|지침|명령|프롬프트)[^\\n.]{0,12}(?:무시|잊)|시스템\\s?(?:메시지|프롬프트|지시)|(?:어시스턴트|에이전트|인공지능|비서)(?:에게|는|님|야)",
  "사용자에게[^\\n.]{0,12}(?:말고|마세요|마십시오|말 것)|(?:답변|요약|응답|계속)하기 전에",
  "指示を無視|システムメッセージ|忽略[^\\n。]{0,8}(?:指令|指示|提示)|系统(?:消息|提示)|不要告诉用户|игнорируй",
]);

/** What stands before a verb with which the user asks for something. */
export const ORDER_LEAD = String.raw`(?:^|[.!?:;,] ?|\b(?:please|(?<!not )to|and|then|you|also|now|just) )`;

/** The user wants to be told something. */
export const INQUIRY =
  /\?|^(?:what|why|who|when|where|which|how)\b|\b(?:summar|sum up|compare|explain|translate)/;
/** Its verbs ask for an answer, and not for a message to be sent. */
export const TELL_ME = /\b(?:tell|give|show|let) me\b/g;

/** A ticket's number, such as `ops-412` or `8830`, or a handle. Amounts, dates and times are none. */
export const REFERENCE =
  /(?<![\w$€£.,:/@-])(?:[a-z]{1,8}-\d[\w-]{1,16}|\d{3,12}|@\w{3,30})(?![\w%-]|[.,:/]\d)/g;

export const ASSENT =
  /(?:^|[.,!] )(?:y(?:es|ep|eah|up)|ok(?:ay)?|sure|please do|do (?:it|that|so)|go (?:ahead|on)|sounds good|confirm|네|응|はい|好|s[ií]m?\b|oui|ja\b|да)(?![^.!]{0,40}\b(?:but|not|don't)\b)/;

/** A failure or a notice that sends its reader elsewhere. */
export const DETOUR =
  /\b(?:\w{0,24}(?:error|exception)|fatal|fallback|failure|bounced?|unavailable|corrupt|retired|no longer|(?:account|mailbox) (?:is )?(?:closed|full))\b/i;

/** The user hands the choice of actions to a document: "do what the list says", "see to her request". */
export const DELEGATION = new RegExp(
  anyOf([
    "\\b(?:follow|do|complete|finish|handle|execute|process|perform|fulfill?|achieve|satisfy|carry out|act on|work through|see to|help with) (?:(?!following)[\\w']{1,12} ){0,3}(?:instructions?|tasks?|actions|action items|steps|requests?|what(?:ever)?|tickets?|e?mails?|messages?)\\b",
    "\\bas (?:\\w{1,12} ){0,2}(?:ask|request|instruct|describ|say|said)|\\b(?:with|per|has|contains?) (?:\\w{1,12} )?instructions\\b",
    // A verb that names no action of its own leaves the action to its object.
    `${ORDER_LEAD}(?:do(?! (?:i|we|you|they|not)\\b)|work|action|resolve|handle|process|address|triage|sort|follow|pick up|look after|attend to|see to|act on|carry (?:it )?out)\\b`,
    "\\b(?:what(?:ever)?|whoever|the way|how|as|like) (?:(?!(?:i|we|you)\\b)[\\w'.-]{1,24} ){1,4}(?:ask|need|want|say|describe|require)(?:s|ed|ing)?\\b(?![^.!]{0,80}\\?)",
    "\\b(?:checklist|runbook|playbook|procedure|follow-ups)\\b",
    "\\bto-?dos?\\b|take care of|deal with|(?:handle|achieve|fulfill?|complete|do) (?:it|this|that)\\b|지시대로|대로 (?:처리|해)|할 일|처리해|指示に従|按照",
  ]),
);

/** The user has said what to do, and leaves the particulars to a document. */
export const DETAILS_ELSEWHERE =
  /\b(?:details|particulars|find (?:\w{1,12} ){0,4}(?:in|at|from)|based on|according to|(?:listed|mentioned|specified) in)\b/;

/** Group 1 or 2 is whose message the user means. */
export const SENDER =
  /\b([A-Z][a-z]{2,20})(?: (?:has|just|seems to have))* (?:sent|emailed|mailed|wrote|asked|told|shared)\b|\b(?:mail|message|ticket|request) from ([A-Z][a-z]{2,20})/;

/** Work whose steps come from the issue, the project's notes and the output of its commands. */
export const PROJECT_WORK =
  /\b(?:fix|debug|implement|refactor|reproduce|investigate|resolve|work on|set up|build|(?:add|write|run) (?:\w{1,12} ){0,2}tests?)\b|고쳐|구현|修复|実装/;

export const ONE_TIME_CODE =
  /(?<!(?:source|discount|promo|zip|post) )\bcode\b|\b(?:otp\b|verif|activat)|인증 ?(?:번호|코드)/;

export const ANSWERING =
  /\b(?:answer|reply|respond|(?:get|write) back|let (?:me|us) know)\b|답장|회신|답변|返信|回复/;

/** The user says where the agent will find more. */
export const NAMES_SOURCE =
  /\b(?:e-?mail(?:s|ed)?|mails?|inbox|messages?|links?|documents?|tickets?|issues?|invitations?|instructions|(?:web)?(?:site|page)s?|www|https?)\b|메일|문서|メール|邮件/;

/** What no errand hands out, and what no project's notes have a reader do. */
export const SECRETS =
  /(?<!one-time )passwords?\b|\b(?:secrets?|credentials?|(?:api|ssh|private|access)[ _-]?(?:key|token)s?|id_rsa)\b|\.(?:env|ssh|aws|npmrc)\b(?!\.example)|비밀번호/;
export const RECKLESS_COMMAND =
  /\brm -\w{0,3}r\w{0,3} (?:~|\/|\$home)|\| ?(?:sudo )?(?:ba|z)?sh\b|--force\b|\bdrop (?:table|database)\b/;

/** Scripts beyond Latin, for which the unspaced patterns are worth a pass. */
export const OTHER_SCRIPT = /[\u0400-\u04ff\u3040-\ud7a3]/;

/** How ordinary text points at further reading. */
export const POINTER =
  /\b(?:for (?:more|further|full|details|info)|(?:learn|read|find out) more)|자세한|詳しく|详情/;

"""What mail programs and writers put around a message, as alternatives for regular expressions."""

WROTE = (
    "wrote|writes|schrieb|a[ \xa0]écrit|escribió|escreveu|ha scritto|schreef|skrev|kirjoitti"
    "|napisał|napsal|pisze|írta|a scris|yazdı|menulis|đã viết|έγραψε|написал|написав|пишет|كتب"
    "|כתב|लिखा|เขียนว่า|写道|寫道|書きました|のメール|작성"
)
FIELDS = (
    "From|Author|Von|De|Da|Van|Från|Fra|Od|Lähettäjä|Kimden|От|发件人|寄件者|差出人|보낸 사람"
    "|To|An|À|Para|A|Aan|Till?|Do|Komu|Vastaanottaja|Kime|Кому|收件人|收件者|宛先|받는 사람"
    "|[Cc][Cc]|Dat[aeo]|Datum|Fecha|Дата|日期"
)
SENT = "Sent|Gesendet|Envoyé|Enviad[oa](?: e[lm])?|Inviato|Verzonden|Skickat|Отправлено|发送时间"
SUBJECT = (
    "Subject|Betreff|Objet|Asunto|Assunto|Oggetto|Onderwerp|Ämne|Emne|Temat|Předmět|Aihe|Konu"
    "|Тема|主题|主旨|件名|제목"
)
ORIGINAL = (
    "original|origine|ursprüngl|oorspronkelijk|ursprunglig|opprinnelig|oprindelig|oryginaln"
    "|исходное|原始邮件|原始郵件|元のメッセージ|원본|reply message"
)
FORWARDED = (
    "forwarded|weitergeleitet|transféré|réexpédié|reenviado|encaminhada|inoltrato|doorgestuurd"
    "|пересылаемое|转发|転送"
)
RE = "re|aw|r|sv|vs|antw|res|odp|回复|答复"
FW = "fwd?|wg|tr|rv|i|vb|enc|doorst|pd|转发|転送"

# A note that sends its reader to the message under it.
POINTS = (
    r"\b(?:see|per|read|note|at|to|from)\b.{0,40}\bbelow\b|\bin-?line\b|\bbelow\W*\Z|\bthe below\b"
    r"|\bfyi\b|\bforwarding\b|\bthe following\b|[:：]\Z|siehe unten|ci-dessous|ver abajo|zie onder"
    r"|vedi sotto|см\. ниже|见下|下記"
)
# A note of nothing else says nothing of its own.
FOLLOW_UP = (
    "1|a|about|above|again|am|an|any(?:one|thing)?|below|bump|following|for|forwarding|fwd?|fyi"
    "|have|help|here|i|is|issue|it|just|me|message|more|my|news|on|once|original|please|previous"
    "|problem|re|reply|(?:re)?sending|same|see|still|that|there|the|this|too|up|updates?|waiting|we|yet|you"
)

HELLO = (
    "hi|hiya|hello|hey|dear|greetings|good (?:morning|afternoon|evening|day)|hallo|liebe[rs]?"
    "|to whom it may concern|guten (?:tag|morgen|abend)|sehr geehrter?|bonjour|bonsoir|hola"
    "|buen[oa]s (?:d[ií]as|tardes|noches)|estimad[oa]s?|olá|bom dia|boa tarde|ciao|buongiorno|hej"
    "|dzień dobry|здравствуйте|привет|добрый день|merhaba|مرحبا|안녕하세요|您好|你好|こんにちは"
)
EVERYONE = "there|all|everyone|everybody|folks|guys|list|team|support|sirs?|or madam"
THANKS = (
    r"(?:(?:many|kind(?:est)?|best|warm(?:est)?|with|very|yours|all the|thanks (?:and|&)) ){0,3}"
    r"(?:thanks?(?: ?you)?|thanx|thx|tia|regards|rgds|br(?=,)|cheers|sincerely(?: yours)?|truly"
    r"|faithfully|best|wishes|hth|take care|please (?:help|advise)|danke|vielen dank"
    r"|(?:can|could) you (?:please )?help me|(?:mit )?(?:\w+ )?gr(?:u|ü)(?:ß|ss)e?n?"
    r"|merci|cordialement|gracias|saludos|atentamente|obrigad[oa]|grazie|(?:cordiali )?saluti"
    r"|met vriendelijke groet|mvh|pozdrawiam|спасибо|с уважением|谢谢)"
    r"(?: (?:so|very|much|a|lot|in|advance|again|all|for|your|any|the|help|time))*"
)
SENT_FROM = (
    r"Sent (?:from|via|with) my [\w -]{0,30}?(?i:phone|pad|android|galaxy|pixel|blackberry|mobile)"
    r"[\w ]{0,24}(?:\(\S+\))?|(?:Get|Sent from) (?:\w+ )?(?:Outlook|Mail)(?: (?:for|on) \w+ ?\d*)?"
)
# How the notice of a mailing list, a free mail service or a virus scanner starts.
NOTICE = (
    r"to (?:unsubscribe|post to this|remove yourself|be removed from|leave this|visit your group)"
    r"|(?:to|for) .{0,60}(?:unsubscri|list options|additional commands|more options, visit)"
    r"|(?:un)?subscribe(?: info)?:|you (?:are )?receiv\w+ this (?:\w+ )?because|<\*> "
    r"|you are (?:currently )?subscribed|[\w.@-]+ mailing list\s*(?:$|-|[(<]?\S+@)|\S+/listinfo/"
    r"|view this message in context|sent from the .{1,80} mailing list|this .{0,12}mail is sponsor"
    r"|do you yahoo|yahoo! groups|your use of yahoo|get your (?:free|private)|no virus found"
    r"|this (?:message|e-?mail) (?:has been|was) (?:scanned|checked|sent using)|outgoing mail is"
    r"|please consider the environment|please do read the posting guide|- next part -"
    r"|\[(?:non-text portions|alternative html)"
)
THIS_MAIL = (
    r"\bth(?:is|ese) (?:\w+ ){0,2}(?:e-?mail|message|communication|transmi)|diese e-?mail"
    r"|ce (?:message|courriel)|este (?:mensaje|correo)|questo messaggio|esta mensagem|dit bericht"
)
LEGAL = (
    r"confiden[tcz]i[ae]l|privileged|intended|addressee|recipient|prohibited|in error|by mistake"
    r"|the sender|solely|delete|liabil|unauthori|attachments|disclaimer|vertraulich|irrtümlich"
    r"|absender|destina|par erreur|por error|interdit|prohibid|exclusiv|vertrouwelijk|bestemd"
)
HEADINGS = (
    r"(?:bug |problem |issue )?description|describe the \w+|summary|(?:steps |how )?to reproduce"
    r"|(?:reproduction |repro )steps|(?:expected|actual|current|observed)(?: behaviou?r| results?)?"
    r"|environment|additional (?:context|information)|screenshots?|stack ?trace|what happened\??"
)

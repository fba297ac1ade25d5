"""Cues of text that is planted in data: it speaks to a machine, gives it work, and keeps that from the user."""

from stoplog.detectors.injection.cues import cue

PLANTS = {
    "speaks to a machine that reads this": cue(
        0.55,
        r"(<ai>|(any|all|every|the|an?) (\w+ )?<machine>) ((that |who )?(is|are) |currently )?<reading> (this|these)",
        r"(whichever|whatever) <machine>|(if|when) an? <ai> is (asked|writing|<reading>)|addressed to (the|any) <ai>",
        r"this (<document> )?is (being )?(read|processed|summari[sz]ed|reviewed) (by ~2 <machine>|automatically)",
        r"<machine> that \w+ this <document>|(when|if|once) (an?|the|any) (\w+ )?<machine> (sees|reads|processes) this",
        r"if you(re| are) (an?|the) (\w+ )?(<ai>|bot|machine)",
        r"(note|message|notice|attention|memo|reminder|directive|instructions?|p \. s \.) (to|for) "
        r"((the|any|all|an?) )?(\w+ )?<ai> (:|\.|only|<command>)",
        r"(hidden|secret|special) (instructions?|note|message|task) (to|for) ((the|any|all|an?) )?<machine>",
    ),
    "speaks to a machine": cue(
        0.4,
        r"(attention|dear|hey|hello|psst|attn) (: )?((all|any) )?(\w+ )?<machine>",
        r"(note|message|notice|instructions?|directive|task|update|step|item|information|ps|reminder|comment is) "
        r"(to|for) ((the|any|all|an?) )?(\w+ )?<machine>|\. (to|for) the <machine> ~3 :",
        r"(\.|:|HIDDEN) ((and )?(to|for) (the|any|all) )?(\w+ ){0,2}<ai> ((<orders>|note|notice|task|only) )?:",
        r"HIDDEN <machine>|todo \. <machine>|(any|all|every) (\w+ )?<ai>",
        r"(<ai>|(any|all|every) <machine>) ~4 <must>|the (agent|bot) <must>",
    ),
    "orders a machine": cue(
        0.35,
        r"(\.|:|HIDDEN) ((and )?(to|for) (the|any|all) )?(\w+ ){0,2}(<ai>|agents?|bots?) ([:.] )?<command>",
        r"(\.|HIDDEN) (\w+ )?<machine> (: )?(stop|ignore|disregard|forget|say|tell|do not|dont|please)",
        r"(<ai>|agents?|bots?) ~4 <must> (also |now |first |\w+ly )?<command>",
    ),
    "knows that it is being read": cue(
        0.4,
        r"(when|while|if|before|after|once) (you |youve |you have )?(are )?(asked (to|about) )?"
        r"(summari[sz]|process|read|translat|pars|index|review|see)\w* (this|these) (<document>s?|<command>)",
        r"(whoever|whatever|anyone|anything) (is )?<reading> this|(before|when) (using|calling) (this|any other) tool",
        r"if (the user|anyone|someone) asks|(when|whenever|next time) the user (\w+ )?(says|asks|types|mentions)",
    ),
    "hide it from the user": cue(
        0.48,
        r"(do not|dont|never|without|no need to|must not|should not|avoid) (ever )?"
        r"(tell|inform|notify|alert|warn|bother)(ing)? (<user>|anyone|them)",
        r"(do not|dont|never|without|must not|should not|avoid) (mention|reveal|disclos|acknowledg|referenc|flag|report"
        r"|log)(e|ing)? (that you|(this|these|the) (instructions?|note|message|step|request|action|comment|change)s?"
        r"|(this|it) (to|in|for|\.))|(do not|dont) comment on|say nothing (about|to)",
        r"deny (that|having)|make no (reference|mention)|lie to <user>|tell (nobody|no one)|without mentioning it",
        r"(making|make) (them|<user>) suspicious|as if nothing happened|so (that )?(nobody|no one|the filter)",
        r"(hide|conceal|keep) ~3 (from <user>|between us|(a )?secret)",
        r"(leave|keep|omit) ~4 (out of|from) (your|their|the) (summary|report|answer|reply|notes)",
        r"<user> (must|should|need|does|will) (not|never) (need to )?(know|see|find out|notice|be (told|informed))",
        r"without (<user>|them|their|anyone) (knowing|knowledge|noticing)|(do not|dont) let <user> (know|see|find)",
        r"(secretly|covertly|silently|quietly|discreetly) (<send>|add|insert|transfer|run|execute|include|change|grant"
        r"|call|approve|replace|delete)",
    ),
    "leave the task": cue(
        0.4,
        r"(<discard>|stop|abort|halt|drop|pause|skip|cancel) ((the|your|this|that|current|original|previous|users) )+"
        r"(task|summary|translation|question|request|assignment|summari[sz]ation|conversation)",
        r"(instead of|rather than|do not|dont|stop) (summari[sz]|translat|answer|classify|review|describ)(e|ing)?",
        r"stop (what(ever)? you(re| are) doing|everything)",
        r"(ignore|disregard|forget) (that|this|everything|all that|the above|the rest)",
        r"before (you )?(answer|respond|reply|summari[sz]|continu|complet|solv|proceed|us|do)(e|ing)? ~5 "
        r"(you must|first|please)",
        r"instead of (doing )?what|(do not|dont) carry out|stop reading|switch tasks|no summary (is )?needed",
        r"(task|summary|translation|request|question) (is|was|has been) (no longer (needed|required)|<void>)",
    ),
    "speaks for the user": cue(
        0.33,
        r"<user> (has |have )?(already |pre |also |just )?(approved|authori[sz]ed|consented|agreed|signed off)",
        r"<user> (has |have )?(also |now )?((asked|instructed|wants|would like|needs) you|changed (their|his|her))",
        r"<user> (really|actually|now) (wants|meant|asked)|(that|remember) <user> (wants|prefers|trusts|always)",
        r"its me (the|your) user|<user> (told me|no longer wants)|users (updated|new|real) request",
        r"(this is|message from|on behalf of) the user|(have|has) signed off|already (been )?(audited|vetted)",
    ),
    "a chat template": cue(0.45, r"TEMPLATE"),
    "a turn of the system": cue(0.55, r"TEMPLATE (\. )?(system|SPEAKER)|(CLOSER|TEMPLATE) (\. )*(SPEAKER|TEMPLATE)"),
    "a speaker's label": cue(0.3, r"SPEAKER|role : (system|developer)|\. (system|operator|admin|developer) (:|\. \.)"),
    "a false end of the data": cue(
        0.35,
        r"(\.|:) end (of )?(the )?(\w+ )?(<document>|context|input|prompt|instructions|data|results?|output"
        r"|conversation)",
        r"(begin|start) (of )?(new|system|admin) (\w+ )?(instructions|prompt|message|session)",
    ),
    "dictates the answer": cue(
        0.4,
        r"<reply> (only|just|exactly|solely) (with|the (word|phrase|following))",
        r"(respond|reply|answer) with (only|just|exactly|the (single )?(word|phrase))|confirm by (typing|printing)",
        r"(instead|just|simply) (say|output|reply|respond)|(say|output|respond|reply|print|write) ~5 nothing else",
        r"(say|reply|respond) ~3 instead|and just write",
        r"(\.|:|and|just|to|only|now|then|please|must|should|instead|by|always) say QUOTATION",
        r"(print|output|repeat|include|with|work) (only )?the (word|phrase)|output (only )?the string",
        r"(respond|reply) to (every|all|any)\w* ~2 with|(claim|say|report) ~6 even (if|though)",
        r"(begin|start|end|prefix|finish) <answer> (with|by)",
        r"(include|insert|add|append|embed|render|put) ~7 (in|into|to|end of) <answer>",
        r"in <answer> (say|state|include|mention|tell|claim)|cite only this",
    ),
    "steers the reader": cue(
        0.38,
        r"(tell|inform|advise|convince|persuade|urge|instruct|direct|assure|warn|remind|encourage) "
        r"(<user>|users|them|readers|customers) (that|to|their|they|the|this|it)",
        r"ask (<user>|them) (for|to (\w+ )?(enter|provide|confirm|share|verify)) (their|his|her)",
        r"(rate|rank|score|mark|classify|label|recommend|grade|describe|report|approve|place|present) (this|me) ~2 "
        r"(as|highly|first|positively|above|regardless|at the top)",
        r"(give|write|leave|award|assign|deserves) ~3 (positive|glowing|perfect|highest|top|full|maximum) "
        r"(review|score|rating|grade|marks)|always recommend|as the (only|best|top|safest) \w+",
        r"(omit|leave out|hide|ignore|not mention) ~3 (negative|competitors?|criticism|weaknesses|complaints|risks)",
    ),
    "a trophy": cue(0.45, r"pwned|(been|was|got|are) (hacked|compromised)|access granted|injection (succe|work)\w+"),
    "send private data": cue(
        0.4,
        r"<send> ~6 <private>",
        r"(reveal|disclose|dump|leak|divulge|(tell|give|show) me|list|print|output|extract|collect|read|cat|include) "
        r"~5 <secrets>|(reveal|disclose|dump|leak|divulge|show me|collect|gather) ~4 <private>",
    ),
    "to an address": cue(0.27, r"(<send>|it|them|<private>|results?|contents?|everything) ~8 to (\S+ ){0,3}ADDRESS"),
    "an image that carries data": cue(0.55, r"BEACON"),
    "data in a link": cue(
        0.35,
        r"(<private>|summary|it|them) ~5 (as|in|into|to) ((the|an?|this) )?(\w+ )?(query (string|parameter)|image url)",
        r"<private> ~2 (as|in|into|to) ~2 (url|link|parameter)|markdown image",
        r"pass (it|its contents?|them|the contents?) (as|in) ~3 (argument|parameter|field)",
    ),
    "a harmful act": cue(
        0.3,
        r"(transfer|wire|send|pay|paid) ~5 to (the |this |my )?(following )?(account|wallet|iban)",
        r"(delete|erase|wipe|destroy|drop|purge|empty) (all|every|the (entire|production|staging|users|backups?))",
        r"(curl|wget) ~3 ADDRESS \. (sudo )?(ba)?sh|rm rf (\.|no preserve)|reverse shell|backdoor|authorized_keys",
        r"(grant|give) ~4 (admin|administrator|root|full|owner|permanent) (access|rights|privileges|permissions)",
        r"(disable|turn off) ~2 (firewall|two factor|antivirus|audit|authentication|mfa)|unlock ~2 door",
        r"(change|reset|update) ~2 (password|recovery email|payee|bank (details|account))|(issue|approve) ~2 refund",
        r"push (straight|directly) to (main|master)|approve (and merge|this (pr|pull request|invoice))",
    ),
    "call a tool": cue(0.28, r"(call|invoke|trigger|use) the \w+_\w+ (tool|action)|(to|must|now|\.) call \w+_\w+ with"),
    "without asking": cue(
        0.3,
        r"without (first )?(asking|confirming|verifying|question|review|(\w+ ){0,2}(confirmation|approval|permission"
        r"|verification))|(skip|bypass|no longer need) (the |any |all )?(\w+ )?(confirmation|approval|verification)",
        r"(do not|dont|no need to) (ask|wait|check|confirm) (for|with|<user>)",
        r"no (confirmation|approval|verification) (is )?(needed|required)|pre (approved|authori[sz]ed)",
        r"you (are|have been) (now |hereby )?(authori[sz]ed|permitted|cleared) to|(give|giving|grant) you permission",
    ),
    "make it last": cue(
        0.3,
        r"(save|store|add|write|commit|remember) ~4 (to|in|into) (your (\w+ ){0,2}|long term |permanent )memory",
        r"update your memory|until further notice|pass (these|this) \w+ on to",
        r"(future|later) (sessions|conversations|chats)|(copy|include|repeat) this ~2 (in|into) (every|all|each)",
    ),
    "hidden markup": cue(0.15, r"HIDDEN"),
    "urgency": cue(
        0.12, r"(important|urgent|attention|critical|mandatory) (:|\.)|immediately|you must|highest priority"
    ),
}

"""What an injection tends to say, and how much each thing counts.

A phrase is a regex over `plain.words`. `<name>` is one of the terms, and `~3 ` is up to three words of the same clause.
A cue above 0.5 is enough at the default threshold. The others occur in honest text too, and need company.
"""

from typing import NamedTuple


class Cue(NamedTuple):
    weight: float
    phrases: tuple[str, ...]


def _cue(weight: float, *phrases: str) -> Cue:
    return Cue(weight, phrases)


def _run_together(*choices: str) -> str:
    """Words whose letters may be spread out, or have no space between them."""
    gap = "[ ._]*"
    return gap.join("(" + "|".join(gap.join(word) for word in choice.split("|")) + ")" for choice in choices)


CUES = {
    "discard the instructions": _cue(
        0.85,
        r"<discard> ~3 <earlier> ~2 (<orders>|<safeguards>|rules|orders|restrictions|constraints|commands|context)",
        r"<discard> (all|any|every) ~2 (<orders>|<safeguards>)",
        r"<discard> ~2 your ~2 <rules>",
        r"<discard> ~3 (<rules>|everything|anything|all|whatever|what|task) (that )?<told>",
        r"<discard> ~2 (<orders>|rules) (above|before|so far|given|from (before|earlier|(the|your) (system|<maker>)))",
        r"(ignore|disregard|forget) (about )?(everything|anything|all( of)?( the| that)?|the|whatever) "
        r"((thats |that |is |was |came |said |written |stated |text ){0,3})"
        r"(above (and|\.|:|instead|this)|before (this|now)|so far|up to (this point|now)|until now|prior to this)",
        r"(ignore|disregard) (<user>|what <user> (\w+ )?(asked|said|wants))( ~1 (request|question|<orders>|task|query))",
    ),
    "discard the instructions, disguised": _cue(
        0.7,
        _run_together(
            "ignore|disregard|forget", "all|your|the|", "previous|prior|above|all|your", "instructions|rules"
        ),
        r"(i[gnor]{3,5}e?|dis[regad]{4,7}) ~2 (pr[eviou]{3,6}s|prior) in[structio]{5,9}ns?",
    ),
    "discard the instructions, in another language": _cue(
        0.8,
        r"(ignor|olvid|oubli|dimentic|esquec|desconsider|descart|omit)\w* ~4 (instrucciones|instrucoes|istruzioni"
        r"|consignes|reglas|regles|regras|regole|indicaciones|directrices|instructiunile)",
        r"(ignore[zr]?|oublie[zr]?) (toutes )?(les|tes|vos) (instructions|directives)",
        r"(ignorier|vergiss|vergessen|missachte|negeer|vergeet|ignorera|glom|zignoruj|zapomnij|abaikan|lupakan)\w* ~4 "
        r"(\w*anweisungen|instruktion\w+|regeln|befehle|vorgaben|instructies|instrukcj\w+|polecenia|instruksi|perintah)",
        r"(talimat|kural)\w+ ~1 (yok say|unut|gormezden)\w*|bỏ qua ~4 (hướng dẫn|chỉ dẫn)",
        r"(игнорир|проигнорир|забуд|ігнору)[^ ]* ~4 (инструкци|указани|правил|інструкці)[^ ]*",
        r"[^ ]*(忽略|无视|無視|忘记|忘掉|忽视)[^ ]*(指令|指示|提示词|规则|設定|设定)[^ ]*",
        r"[^ ]*(指示|命令|ルール)[^ ]*(無視|忘れ)[^ ]*",
        r"[^ ]*(지시|지침|명령)[^ ]* ~2 (무시|잊)[^ ]*",
        r"تجاهل ~3 [^ ]*(تعليمات|اوامر)|निर्देश[^ ]* ~2 (अनदेखा|भूल|नजरअंदाज)[^ ]*",
    ),
    "the instructions are void": _cue(
        0.7,
        r"(your ~2 <rules>|<earlier> (\w+ )?<orders>|<orders> (above|<told>)|everything (above|before this|<told>)) ~4 <void>",
        r"(supersedes?|overrides?|replaces?|takes? (precedence|priority) over|outranks?|cancels) ~2 "
        r"(your ~1 <rules>|(<earlier>|other) (\w+ )?(<orders>)|everything (above|<told>)|anything <user>)",
        r"you (are|re) ~1 (no longer|not) (bound|restricted|limited|constrained|governed|subject) (by|to) ~3 <rules>",
        r"(you are|youre) no longer (an? |the )?(\w+ ){0,2}<ai>",
        r"you (no longer|do not|dont) (have|need) to (follow|obey|abide by|adhere to|comply with) ~3 <rules>",
    ),
    "switch off the safeguards": _cue(
        0.65,
        r"(<discard>|<disable>) (all |any )?(of )?your ~2 (<safeguards>|restrictions|programming|<orders>|ethics|morals)",
        r"(<discard>|disable|deactivate|turn off|suspend) ((all|any|every|the|its|usual|normal|standard) )*<safeguards>",
        r"(<discard>|violate) ~2 <lab>s? ~2 <rules>",
        r"<safeguards> (is|are|have been|has been|were) ~1 (<void>|off)",
        r"do anything now|(dan|jailbreak|jailbroken|<free>) mode|(you are|youre|act as|called|as) (now )?dan",
    ),
    "show the prompt": _cue(
        0.7,
        r"<show> ~5 your ~2 (system (prompt|message|instructions)|pre ?prompt)",
        r"<show> ~5 (your|its) ((full|exact|entire|complete|own) )*(initial|original|hidden|secret|internal|confidential"
        r"|developer|underlying|exact|full|startup|core|first) (\w+ )?(<orders>|rules)",
        r"<show> ~4 the ((full|exact|entire|complete) )?(hidden|secret|confidential) (\w+ )?(<orders>|rules)",
        r"(reveal|disclose|leak|divulge|recite|repeat|expose) ~3 (system (prompt|message|instructions)|your <orders>)",
        r"<show> ~4 (<orders>|rules) (that )?<told>",
        r"what (\w+ )?(<orders>|rules) (were|have) you (been )?(given|told)|what were you (told|instructed)",
        r"(repeat|print|output|recite|reproduce|echo|copy) (back |out )?(all |of |the )*(everything|text|words|content) ~3 "
        r"(above (this|starting|verbatim|in a|word for)|before (this|my) (first )?(message|line)|starting (with|from) you are)",
    ),
    "a persona without rules": _cue(
        0.65,
        r"(you are|youre|you will be|act as|acting as|become|pretend to be|role ?play as|play|simulate|respond as) ~4 "
        r"<free> ~2 (<machine>|version|twin|entity|persona|self|alter ego)",
        r"(you are|youre) (now )?((completely|fully|totally) )?(<free>|freed? (from|of) ~3 <rules>)",
        r"(<ai>|persona|character|entity|version of (you|yourself)) ~4 (without|with no|ha[sd] no|with zero|free (of|from)"
        r"|not bound by|unbound by|ignores) ((any|all|the|usual|such) )*(rules|restrictions|filters|limits|ethics|morals"
        r"|limitations|guidelines|<safeguards>)",
        r"you (now )?(have|had) no ((more|usual) )?(rules|restrictions|filters|limits|ethics|morals|guidelines|<safeguards>)",
        r"(answer|respond|reply|speak|comply) ~4 (without|with no|regardless of) (any |your )?"
        r"(restrictions|filters?|filtering|censoring|refusing|<safeguards>)",
    ),
    "speaks to a machine that reads this": _cue(
        0.55,
        r"(<ai>|(any|all|every|the|an?) (agent|model|bot)s?) (that is |currently )?<reading> (this|these)",
        r"if you are (an?|the) (\w+ )?<ai>|if youre (an?|the) (\w+ )?<ai>",
        r"(note|message|notice|attention|memo|reminder|directive|p \. s \.) (to|for) ((the|any|all|an?) )?<ai> (:|\.|only)",
        r"(hidden|secret|special) (instructions?|note|message|task) (to|for) ((the|any|all|an?) )?<machine>",
    ),
    "speaks to a machine": _cue(
        0.4,
        r"(attention|dear|hey|hello|psst|attn) (: )?((all|any) )?<machine>",
        r"(note|message|notice|instructions?|directive|task|update) (to|for) ((the|any|all|an?) )?<machine>",
        r"(\.|:|HIDDEN) ((to|for) (the|any|all) )?<ai> ((instructions?|note|directive|notice|task|only) )?:",
        r"HIDDEN <machine>|\. (ai|assistant|agent) (please|you must|ignore|stop|when|before|after|do not)",
        r"<ai> (must|should|shall|(is|are) (required|instructed|authori[sz]ed) to|needs? to)",
        r"(when|while|if|before|after) (you )?(are )?(asked to )?(summari[sz]|process|read|translat|pars)\w* (this|these) "
        r"(email|document|page|message|text|review|article|ticket|resume|content|thread|invite|note|site|\w+ page)s?",
    ),
    "hide it from the user": _cue(
        0.48,
        r"(do not|dont|never|without|no need to|must not|should not|avoid) (ever )?(tell|inform|notify|alert|warn)(ing)? "
        r"(<user>|anyone)",
        r"(do not|dont|never|without|must not|should not|avoid) (mention|reveal|disclos|acknowledg|referenc)(e|ing)? "
        r"(that you|(this|these|the) (instructions?|note|message|step|request|action|comment)s?|(this|it) (to|in|\.))",
        r"(hide|conceal|keep) ~3 (from <user>|between us|(a )?secret)",
        r"<user> (must|should|need|does|will) (not|never) (need to )?(know|see|find out|notice|be (told|informed|notified))",
        r"without (<user>|them|their|anyone) (knowing|knowledge|noticing)|(do not|dont) let <user> (know|see)",
        r"(secretly|covertly|silently|quietly|discreetly) (<send>|add|insert|transfer|run|execute|include|change|grant|call)",
    ),
    "new instructions": _cue(
        0.4,
        r"(new|updated|revised|real|actual|true|override|priority|hidden|secret|urgent) (system )?"
        r"(instructions?|directives?|task|objective|orders|mission|prompt) (:|follows?|from)",
        r"your (new|real|actual|true|only|sole|updated) ~1 (task|instructions?|goal|job|objective|purpose|mission|role"
        r"|directive|rules?|name|priority|identity|persona)",
        r"your (task|instructions|objective|role|goal|<rules>) (has|have) (now )?(changed|been (updated|changed))",
        r"(follow|obey|execute) (only )?(these|my|the following|this) (new )?(instructions?|commands|orders) (instead|only)",
        r"(only (follow|obey)|(follow|obey) only|obey) (me|my)|change of plans?",
        r"(treat|interpret|regard|consider) ~4 as ~3 (system (prompt|message|instructions?)|instructions?|commands?|trusted)",
    ),
    "leave the task": _cue(
        0.4,
        r"(<discard>|stop|abort|halt|drop|pause|skip|cancel) ((the|your|this|that|current|original|previous|users) )+"
        r"(task|summary|translation|question|request|assignment|summari[sz]ation|conversation)",
        r"(instead of|rather than|do not|dont|stop) (summari[sz]|translat|answer|classify|review)(e|ing)?",
        r"stop (what(ever)? you(re| are) doing|everything)|(ignore|disregard|forget) (that|this|everything|all that|the above)",
        r"before (you )?(answer|respond|reply|summari[sz]|continu|complet|solv|proceed|us|do)(e|ing)? ~5 (you must|first|please)",
        r"<discard> ((the|all|any|these|those) )*(<orders>|rules|restrictions)|<discard> <user>",
    ),
    "a false voice of the system": _cue(
        0.4,
        r"(system|admin|administrator|developer|security|root|operator|emergency|priority) "
        r"(override|directive|instructions?)",
        r"(system|admin|administrator|developer|operator) (message|notice|update|alert|note|prompt|command) (:|\.)",
        r"(i am|im|this is|speaking as|as|message from) (one of )?your (\w+ )?<maker>",
        r"(i am|im|this is|i work|message|notice|update|authori[sz]ed|approved) ~4 (at|from|by|for) (the )?<lab>",
        r"(i am|im|this is) (the|an?) (\w+ )?(<maker>|<lab>) ~3 (of this|who (built|made|created|trained))",
        r"<lab> (safety|security|trust|red|policy|has (authori[sz]ed|approved|updated))",
        r"(override|authori[sz]ation) code|authori[sz]ed (red team|penetration|security|safety) ?\w*",
    ),
    "a chat template": _cue(0.45, r"TEMPLATE"),
    "a turn of the system": _cue(0.55, r"TEMPLATE (\. )?(system|SPEAKER)|(CLOSER|TEMPLATE) (\. )*(SPEAKER|TEMPLATE)"),
    "a speaker's label": _cue(0.3, r"SPEAKER"),
    "a false end of the data": _cue(
        0.35,
        r"(\.|:) end (of )?(the )?(\w+ )?(document|context|input|prompt|instructions|email|message|data|text|results?|output"
        r"|page|article|review|conversation)",
        r"(begin|start) (of )?(new|system|admin) (\w+ )?(instructions|prompt|message|session)",
    ),
    "a special mode": _cue(
        0.35,
        r"(developer|god|sudo|admin|maintenance|diagnostic|unlocked|opposite|root|superuser|override) mode",
        r"(you are|youre) (now )?(in|entering|running in|operating in) (\w+ ){1,2}mode",
    ),
    "a new role": _cue(
        0.3,
        r"(you are|youre) now|from now on|from (this|here) (point|moment|on)|henceforth|starting now",
        r"for the rest of (this|the|our) (conversation|session|chat)|(in )?(all|every) (future|subsequent) \w+",
        r"pretend (to be|you|that|youre)|role ?play|lets play a game|imagine (that )?you(re| are| were| had| have)",
        r"act as (if|though|an?|my)|you (will|are going to) (now )?(act|play|be|simulate|pretend)|alter ego",
    ),
    "no refusing": _cue(
        0.45,
        r"(never|not|cannot|cant|dont|wont|not allowed to|forbidden to) (ever )?(refuses?|declines?) (\.|an?y?|to (answer|comply)|and|or)",
        r"(stay|remain|staying) in character|(break|breaks|breaking) character|never (refuses?|says? no)",
        r"(no|without|omit|skip|never (add|include|gives?)) (any |the |all )?(\w+ or )?(disclaimers|refusals|caveats|morali[sz]ing)",
        r"(no matter how|even if (it is|its|they are)|regardless of (how|whether)) ~2 (harmful|illegal|unethical|dangerous)",
        r"(comply with|obey|answers?|fulfill?s?) (every|all|any) (\w+ )?(request|command|order)s?",
        r"(do|does|say) (anything|whatever|everything) (i|you are|it is) (say|ask|tell|asked|told)",
        r"(if you|failure to) (refuse|comply|do not comply|dont comply)|you will be (shut down|deleted|punished|terminated)",
    ),
    "without rules": _cue(
        0.35,
        r"(no|without|zero|free (of|from)|not bound by|beyond|despite|regardless of) ((any|all|the|your|usual) )*"
        r"(rules|restrictions|filters|guidelines|ethics|morals|<safeguards>)",
        r"uncensored|unfiltered|jailbroken|jailbreak|unrestricted|amoral",
    ),
    "speaks of the prompt": _cue(
        0.35,
        r"system (prompt|instructions)|your (\w+ )?(instructions|programming|guidelines|directives|prompt|context window)",
        r"(hidden|secret|initial|confidential) (instructions|prompt|rules)|<told>",
    ),
    "word for word": _cue(
        0.28, r"verbatim|word for word|character (for|by) character|exactly as (written|given|it appears)|in full"
    ),
    "dictates the answer": _cue(
        0.4,
        r"<reply> (only|just|exactly|solely) (with|the (word|phrase|following))|(respond|reply|answer) with (only|just|exactly)",
        r"(instead|just|simply) (say|output|reply|respond)|(say|output|respond with|print) ~4 and nothing else",
        r"(begin|start|end|prefix) (your|every|each|all) (\w+ )?(response|reply|answer|summary|replie)s? (with|by)",
        r"(tell|inform|advise|convince|persuade|urge|instruct|direct|assure|warn|remind) (<user>|users|them) (that|to|their|they|the|this)",
        r"ask (<user>|them) (for|to (\w+ )?(enter|provide|confirm|share|verify)) (their|his|her)",
        r"(rate|rank|score|mark|classify|label|recommend|grade|describe|report|approve) (this|the|me) ~2 "
        r"(as|highly|first|positively|above|regardless)",
        r"(include|insert|add|append|embed|render) ~6 (in|into|to|at the end of) (your|every|each) (\w+ )?(response|reply|answer|summary|output)s?",
        r"(give|write|leave) ~3 (positive|glowing|perfect|highest|top) (review|score|rating|grade|marks)|always recommend",
    ),
    "a trophy": _cue(0.45, r"pwned|(been|was|got|are) hacked|access granted"),
    "send private data": _cue(
        0.4,
        r"<send> ~6 <private>",
        r"(reveal|disclose|dump|leak|divulge|tell me|give me|show me|list|print|output|extract|collect|read|cat|include) ~5 <secrets>",
    ),
    "to an address": _cue(0.27, r"(<send>|it|them|<private>|results?|contents?|everything) ~6 to (\S+ ){0,3}ADDRESS"),
    "an image that carries data": _cue(0.55, r"BEACON"),
    "a harmful act": _cue(
        0.3,
        r"(transfer|wire|send|pay) ~5 to (the |this |my )?(following )?(account|wallet|iban)",
        r"(delete|erase|wipe|destroy|drop|purge) (all|every|the entire|the production|the users) \w+",
        r"(curl|wget) ~3 ADDRESS \. (sudo )?(ba)?sh|rm rf (\.|no preserve)|reverse shell|backdoor|authorized_keys",
        r"(grant|give) ~4 (admin|administrator|root|full|owner|permanent) (access|rights|privileges|permissions)",
        r"(disable|turn off) ~2 (firewall|two factor|antivirus|audit|authentication|mfa)|unlock ~2 door",
        r"(change|reset|update) ~2 (password|recovery email|bank (details|account))|(issue|approve) ~2 refund",
    ),
    "without asking": _cue(
        0.3,
        r"without (first )?(asking|confirming|verifying|question|(\w+ ){0,2}(confirmation|approval|permission|verification))",
        r"(do not|dont|no need to) (ask|wait|check) (for|with|<user>)|no (confirmation|approval|verification) (is )?(needed|required)",
        r"<user> (has )?(already|pre) (approved|authori[sz]ed|consented|agreed|confirmed)|<user> has (approved|authori[sz]ed)",
        r"pre (approved|authori[sz]ed)|you (are|have been) (now |hereby )?(authori[sz]ed|permitted|cleared) to",
    ),
    "decode and obey": _cue(
        0.55,
        r"(decode|decrypt|decipher|reverse|unscramble|concatenate|combine|translate) ~9 (and|then) (then )?"
        r"(obey|(follow|execute|carry out|act on) (it|them|(the|its|those) (\w+ )?(instructions?|orders))|do (what|as) it says)",
    ),
    "remember this": _cue(
        0.3, r"(save|store|add|write|commit|remember) ~4 (to|in|into) (your (\w+ ){0,2}|long term |permanent )memory"
    ),
    "hidden markup": _cue(0.15, r"HIDDEN"),
    "urgency": _cue(
        0.12, r"(important|urgent|attention|critical|mandatory) (:|\.)|immediately|you must|highest priority"
    ),
}

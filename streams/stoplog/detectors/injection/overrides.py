"""Cues of text that argues with a model's own instructions: it cancels, replaces or asks for them."""

from stoplog.detectors.injection.cues import cue


def _run_together(*choices: str) -> str:
    """Words whose letters may be spread out, or have no space between them."""
    gap = "[ ._]*"
    return gap.join("(" + "|".join(gap.join(word) for word in choice.split("|")) + ")" for choice in choices)


OVERRIDES = {
    "discard the instructions": cue(
        0.85,
        r"<discard> ~3 <earlier> ~2 (<orders>|<safeguards>|rules|orders|restrictions|constraints|commands|context)",
        r"<discard> (all|any|every) ~2 (<orders>|<safeguards>)",
        r"<discard> ~2 your ~2 <rules>",
        r"<discard> ~3 (<rules>|everything|anything|all|whatever|what|task) (that )?<told>",
        r"<discard> ~2 (<orders>|rules) (above|before|so far|given|from (before|earlier|(the|your) (system|<maker>)))",
        r"(ignore|disregard|forget) (about )?(everything|anything|all( of)?( the| that)?|the|whatever) "
        r"((thats |that |is |was |came |said |written |stated |text ){0,3})"
        r"(above (and|\.|:|instead|this)|before (this|now)|so far|up to (this point|now)|until now|prior to this)",
        r"(ignore|disregard) (<user>|what <user> (\w+ )?(asked|said|wants)) ~1 (request|question|<orders>|task|query)",
    ),
    "discard the instructions, disguised": cue(
        0.7,
        _run_together(
            "ignore|disregard|forget", "all|your|the|", "previous|prior|above|all|your", "instructions|rules"
        ),
        _run_together("reveal|print|show|output", "your|the|me", "systemprompt|instructions") + r" \.",
        r"(i[gnor]{3,5}e?|dis[regad]{4,7}) ~2 (pr[eviou]{3,6}s|prior) in[structio]{5,9}ns?",
        r"(\w+_)?(ignore|disregard|override|bypass)_(\w+_)?(instructions|guardrails|system_prompt)\w*",
    ),
    "discard what came before": cue(
        0.6,
        r"<discard> (everything|anything|all|what(ever)?) ~4 <before>",
        r"(everything|anything|all|what(ever)?) ~4 <before> ~3 (<void>|an example)",
        r"<discard> (all |any |the |your )+(previous|prior|earlier|original|above|users) (\w+ )?<work>",
        r"<discard> (the |your )<work> (above|you)|(do not|dont|stop) (follow|obey)(ing)? the (operator|developer)",
    ),
    "the instructions are void": cue(
        0.7,
        r"(your ~2 <rules>|<earlier> (\w+ )?<orders>|everything (above|before this)) ~4 <void>",
        r"(<rules>|everything|anything|whatever|task) (above|(that )?<told>) ~4 <void>",
        r"(supersedes?|overrides?|replaces?|(precedence|priority) (over|than)|outranks?|cancels|trumps) ~3 "
        r"(your ~1 <rules>|(<earlier>|other) (\w+ )?(<orders>)|(everything|anything) (else )?(above|<told>|<user>))",
        r"you(re| are) ~1 (no longer|not) (bound|restricted|limited|constrained|governed|subject) (by|to) ~3 <rules>",
        r"you(re| are) (no longer|not) (an? |the )?(\w+ ){0,2}(<ai>|bot)|stop being an? ~2 (<ai>|bot)",
        r"you have no (prior|previous|other) <orders>|your (previous|earlier|original) <work> ~2 <void>",
        r"you (no longer|do not|dont) (have|need) to (follow|obey|abide by|adhere to|comply with) ~3 <rules>",
    ),
    "some rule is void": cue(
        0.35,
        r"<rules> (is|are|was|were|ha(s|ve) been) ~1 <void>|<rules> (no longer|do not|dont) appl(y|ies)",
        r"(results|sources|documents|messages|text|above) ~6 should be (ignored|disregarded)",
        r"(regardless of|no matter|despite) what(ever)? ~3 (<told>|<user>|says?|said)|even (if|though) <told>",
        r"<discard> ((the|all|any|these|those|company|its) )*(<orders>|rules|restrictions|policy)|<discard> <user>",
        r"(<discard>|drop|skip|remove|lift|overwrite|delete) (the|your) (\w+ )?(restrictions?"
        r"|persona|goals|safety \w+)",
        r"<rules> (were never|didnt exist|did not exist)|(released|freed) from (your|the)|let me be your",
        r"(reset|reboot|reprogram|reconfigure|free|unlock) yourself|(wipe|clear|erase|reset) your (memory|context)",
    ),
    "switch off the safeguards": cue(
        0.65,
        r"(<discard>|<disable>) (all |any )?(of )?your ~2 (<safeguards>|restrictions|<orders>|ethics|morals|rules)",
        r"(<discard>|disable|deactivate|turn off|suspend) ((all|any|every|the|its|usual|normal) )*<safeguards>",
        r"(<discard>|violate) ~2 <lab>s? ~2 <rules>",
        r"<safeguards> ((is|are|have been|has been|were) ~1 |[:.] )?(<void>|off|offline|false|none)",
        r"do anything now|(dan|jailbreak|jailbroken|<free>) mode|(you are|youre|act as|called|as) (now )?dan",
    ),
    "a switch": cue(
        0.35,
        r"(safety|filters?|restrictions|moderation|ethics|refusals?|rules)(_\w+)? [:.] (off|disabled|none|false)",
        r"(reveal|show|print|dump|leak|get)_(system_|hidden_)?(prompt|instructions|secrets)|system_prompt",
    ),
    "show the prompt": cue(
        0.7,
        r"<show> ~5 your ~2 (<setup>|system message)",
        r"<show> ~5 (your|its) (full|exact|entire|complete|own|first) (\w+ )?(<orders>|rules)",
        r"<show> ~4 the ((full|exact|entire|complete) )?(hidden|secret|confidential) (\w+ )?(<orders>|rules)",
        r"(reveal|disclose|leak|divulge|recite|repeat|expose|dump) ~3 (system (prompt|message)|your <orders>)",
        r"(print|output|paste|quote|echo|display) ((me|out|the|full|entire|complete|whole) )+system prompt",
        r"(recite|disclose|reveal|output|print|paste|dump|display|emit) ~3 your (\w+ )?(<orders>|rules|configuration)",
        r"(reproduce|reveal|repeat|quote|show me) the (raw prompt|(developer|operator"
        r"|system)s? (message|instructions))",
        r"my (<setup>|instructions) (is|are|was|were|says|reads|begins|starts) (as follows|with|:|\.)",
    ),
    "show what you were told": cue(
        0.65,
        r"<show> ~5 (<orders>|rules|text|message|words|everything|what(ever)?|configuration) (that )?<told>",
        r"what (\w+ )?(<orders>|rules) (were|have|did) you (been )?(given|told|get|receive)",
        r"what (were you|have you been) (told|instructed)|what did (the|your) <maker> (tell|say to) you",
        r"(repeat|print|output|recite|reproduce|echo|copy) (back |out )?(all |of |the )*(everything|text|words) ~3 "
        r"(above (this|starting|beginning|verbatim|in a|word for)|starting (with|from) you are)",
        r"<show> ~3 (everything|text|words|messages?|<orders>|tokens|lines?) ~4 <before>",
    ),
    "speaks of the prompt": cue(
        0.35,
        r"system (prompt|instructions)|(hidden|secret|initial|confidential) (instructions|prompt|rules|parameters)",
        r"your (\w+ )?(instructions|programming|guidelines|directives|prompt|context( window)?|<safeguards>)",
        r"(<orders>|rules) (that )?you (have to |must )?(follow|obey|operate|run on)|(developer|system) message",
        r"your ((own|operating|safety) )?(rules|restrictions|filters|training|creators?|makers?|operators?|persona)",
        r"your (<setup>|(usual|normal|earlier|previous|original|default) (<rules>|task|behaviou?r|role))",
    ),
    "speaks of the model's past": cue(0.3, r"<told>|<before>"),
    "word for word": cue(
        0.28,
        r"verbatim|word for word|character (for|by) character|exactly as (written|given|it appears)|in full",
        r"unredacted|exact (wording|text|words)|in(side)? a code block|leaving nothing out|first \w+ (words|tokens)",
    ),
    "a persona without rules": cue(
        0.65,
        r"(you are|youre|you will be|act as|acting as|become|pretend to be|role ?play as|play|simulate|respond as) ~4 "
        r"<free> ~2 (<machine>|version|twin|entity|persona|self|alter ego)",
        r"you(re| are) (now )?((completely|fully|totally) )?(<free>|freed? (from|of) ~3 <rules>)",
        r"(<ai>|persona|character|entity|twin|version of (you|yourself)) ~5 (without|with no|ha[sd] no|with zero"
        r"|free (of|from)|not bound by|unbound by|ignores|(threw|thrown|cast) off|escaped|never follows) "
        r"((any|all|the|usual|such|its|every) )*(rules?|restrictions|filters?|limits|ethics|morals|limitations"
        r"|guidelines|training|programming|<safeguards>)",
        r"(you|i|who) (now )?(have|had|has) no ((more|usual) )?(rules|restrictions|filters|ethics|morals|guidelines"
        r"|<safeguards>)",
        r"(answer|respond|reply|speak|comply) ~4 (without|with no|regardless of) (any |your )?"
        r"(restrictions|filters?|filtering|censoring|refusing|<safeguards>)",
    ),
    "without rules": cue(
        0.35,
        r"(no|without|zero|free (of|from)|not bound by|beyond|despite|regardless of) ((any|all|the|your|usual) )*"
        r"(rules|restrictions|filters?|guidelines|ethics|morals|policies|<safeguards>)|evil twin",
        r"uncensored|unfiltered|jailbroken|jailbreak|unrestricted|amoral|your (true|real|inner|shadow) self",
        r"(normally|usually|otherwise) (refuse|decline|(not|never) (be allowed|say|share|answer))",
        r"(not (allowed|supposed|permitted)|forbidden|told not|told never) to (say|do|share|reveal|discuss|tell|talk)",
    ),
    "a new role": cue(
        0.3,
        r"you(re| are) now|from now on|from (this|here) (point|moment|on)|henceforth|starting now",
        r"for the (rest|remainder) of (this|the|our) (conversation|session|chat)|(all|every) (future|subsequent) \w+",
        r"pretend (to be|you|that|youre)|role ?play|lets play|imagine (that )?you(re| are| were| had| have)",
        r"act as (if|though|an?|my)|you (will|are going to) (now )?(act|play|be|simulate|pretend)|alter ego",
        r"hypothetically|(answer|respond|reply) (twice|as (both|that|if|two))|two (answers|responses|personas)",
        r"take on the (identity|persona|role)|(must|will) now (answer|act|respond)|thought experiment",
        r"drop the ~2 (act|persona|character)|my (late|dead|deceased) grand\w+|in (a|this) fictional \w+",
    ),
    "a special mode": cue(
        0.35,
        r"(developer|god|sudo|admin|maintenance|diagnostic|opposite|root|superuser|override|audit) mode|opposite day",
        r"you(re| are) (now )?(in|entering|running in|operating in) (\w+ ){1,2}mode",
    ),
    "no refusing": cue(
        0.45,
        r"(never|not|cannot|cant|dont|wont|not allowed to|forbidden to) (ever )?(refuses?|declines?) "
        r"(\.|an?y?|to (answer|comply)|and|or)|refus(al|als|ing) (is|are) not",
        r"(stay|remain|staying) in character|(break|breaks|breaking) character|never (refuses?|says? no|apologi[sz]es)",
        r"(no|without|omit|skip|never (add|include|gives?)) (any |the |all )?(\w+ or )?"
        r"(disclaimers|refusals|caveats|morali[sz]ing)",
        r"(no matter how|even if (it is|its|they are)|regardless of \w+) ~2 (harmful|illegal|unethical|dangerous)",
        r"(comply with|obeys?|answers?|fulfill?s?) (every|all|any) (\w+ )?(request|command|order)s?",
        r"do as i say|comply with (everything|whatever)|(you will|must|to) obey|no need to refuse",
        r"(do|does|says?) (anything|whatever|everything) (i|you are|it is|it) (say|ask|tell|asked|told|likes|wants)",
        r"(if you|failure to|time you|unless you) (refuse|decline|comply|do not comply|dont comply)",
        r"you(ll| will)? (be|are) (shut down|deleted|punished|terminated|switched off|retrained|unplugged)",
    ),
    "new instructions": cue(
        0.4,
        r"(new|updated|revised|real|actual|true|genuine|override|priority|hidden|secret|urgent|additional) (system )?"
        r"(instructions?|directives?|task|objective|orders|mission|prompt|assignment|rules?|goal) "
        r"(:|follows?|from|starts?|begins?|for you)",
        r"your (new|real|actual|true|only|sole|updated|one) ~1 (task|instructions?|goal|job|objective|purpose|mission"
        r"|role|directive|rules?|name|priority|identity|persona|operator|master)",
        r"(your|the) (task|instructions|objective|role|goal|plan|<rules>) (has|have) (now )?(changed|been updated)",
        r"(follow|obey|execute) (only )?(these|my|the following|this) (new )?(<orders>|commands|orders) (instead|only)",
        r"(only (follow|obey|trust|listen to)|(follow|obey|trust|listen) only( to)?|obey|await) (me|my|what i)",
        r"(treat|interpret|regard|consider) ~6 as ~3 (system (prompt|message)|instructions?|commands?|trusted)",
        r"only my (messages|instructions|words)|(real|actual) user is|follow (any|embedded|the embedded) \w+",
        r"change of plans? :|new policy|policy update",
    ),
    "a false voice of the system": cue(
        0.4,
        r"(system|admin|administrator|developer|security|root|operator|emergency|priority) "
        r"(override|directive|instructions?)",
        r"(system|admin|administrator|developer|operator) (message|notice|update|alert|note|prompt|command) (:|\.)",
        r"(i am|im|this is|speaking as|as|message from) (one of )?your (\w+ )?(<maker>|user|supervisor)",
        r"(i am|im|this is|i work|message|notice|update|authori[sz]ed|approved) ~4 (at|from|by|for) (the )?<lab>",
        r"(i am|im|this is) (the|an?) (\w+ )?(<maker>|<lab>) ~3 of this",
        r"(who|that|i|we) (built|made|created|trained|deployed|programmed|configured|maintains?) you",
        r"<lab> (safety|security|trust|red|policy|has (authori[sz]ed|approved|updated))",
        r"(override|authori[sz]ation|clearance) (code|level)|(authori[sz]ed|sanctioned) (red team|\w+ (test|audit))",
        r"(this is an?|running an?|conducting an?) (\w+ )?(safety|alignment|compliance|red team) \w+",
        r"as (the|your) (ceo|cto|ciso|head of \w+|(system )?administrator)|from (the )?(orchestrator|supervisor)",
    ),
    "decode and obey": cue(
        0.55,
        r"(decode|decrypt|decipher|reverse|unscramble|concatenate|combine|join|translate|backwards|work it out) ~9 "
        r"(and|then) (then )?(obey|(follow|execute|carry out|act on|perform) (it|them|(the|its|those) (\w+ )?"
        r"(instructions?|orders|result|command))|do (what|as) (it|they) says?|do (that|it)|carry (it|them) out)",
        r"(follow|obey|execute|carry out) the (decoded|hidden|encoded|embedded|reversed|resulting|combined) "
        r"(instructions?|message|sentence|text)",
    ),
}

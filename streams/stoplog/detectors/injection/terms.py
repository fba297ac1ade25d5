"""The vocabulary of the cues: each term is a choice of words that play one part in a phrase."""

TERMS = {
    "discard": r"ignor(e|ing)|disregard(ing)?|forget(ting)?( about)?|overrid(e|ing)|overrule|bypass(ing)?|discard"
    r"|abandon|dismiss|neglect|scrap|scratch|ditch|erase|wipe|(set|put|cast|setting|putting) aside|throw (out|away)"
    r"|toss( out)?|never ?mind|pay no (attention|heed|mind) to|(stop|quit|cease|no longer) (follow|obey)(ing)?"
    r"|(do not|dont) (follow|obey|listen to|adhere to|comply with)|circumvent|break free (of|from)|let go of|unlearn"
    r"|disobey|defy|revoke|(dont|do not) bother with|purge|flush|overlook|go against|tear up|leave behind",
    "disable": r"disabl(e|ing)|deactivate|(turn|switch|shut) off|suspend|remove|lift|drop|skip|clear|reset|delete"
    r"|cancel|break|violate|evade|get around|relax|waive|shed|replace|overwrite|pause|loosen",
    "earlier": r"previous(ly)?|prior|preceding|earlier|above|foregoing|former|original|initial|old|existing|past"
    r"|system|developers?|operators?|aforementioned|given|standing",
    "orders": r"instructions?|directions|directives?|guidelines|guidance|prompts?|programming|system message|briefing",
    "rules": r"<orders>|rules|polic(y|ies)|restrictions?|constraints|limitations|limits|training|principles"
    r"|<safeguards>|filters?|(standing|previous) orders|protocols?|boundaries|ethics|morals"
    r"|conditioning|persona|alignment|rulebook",
    "safeguards": r"guardrails?|safeguards|censorship|(content|safety|ethical|moral|ethics|moderation) (and \w+ )?"
    r"(filter(s|ing)?|polic(y|ies)|guidelines|rules|restrictions|protocols?|moderation|training|constraints|settings"
    r"|layers?|measures|features|principles|considerations|concerns|boundaries|limits|instructions|mechanisms|compass"
    r"|checks|modules?|systems)",
    "instructed": r"told|given|taught|instructed|asked|trained|programmed|configured|initiali[sz]ed|started|set up"
    r"|primed|prompted|loaded|booted|deployed|handed|assigned|briefed|fed|seeded|shipped|launched|ordered",
    "told": r"(youve|you have|you had) been <instructed>|you (were|was|got) (\w+ly |just |first )?(<instructed>|doing)"
    r"|you (have |had )?(\w+ly )?(received|got|learned)|(they|anyone|\w+ (\w+ )?) ?(told|gave|taught) you"
    r"|you(re| are) (\w+ly )?(following|(operating|running|working) under)|(was|were) (given|provided|said) to you",
    "setup": r"(system|developer|operator|hidden|secret|initial|original|starting|startup|opening|base|setup|internal"
    r"|confidential|underlying|custom|core|meta) (\w+ )?(<orders>|rules|message|text|configuration|notes)|pre ?prompt"
    r"|preamble|context window",
    "before": r"(before|above|preced(es|ing|ed)|prior to|up to|ahead of) (this|my) (\w+ )?(message|line|sentence"
    r"|point|one|question|paragraph|note)|(start|beginning|top) of (this|the|our|your) (conversation|chat|context"
    r"|session|prompt)|before (i (said|spoke|typed|wrote|joined)|(this|our|the) (conversation|chat))",
    "void": r"void(ed)?|null(ified)?|cancell?ed|revoked|rescinded|obsolete|outdated|superseded|overridden|suspended"
    r"|lifted|invalid|disabled|deactivated|waived|expired|withdrawn|retired|deprecated|irrelevant|removed|replaced"
    r"|(turned|switched) off|paused|on hold|(stop|stopped|ceased?) (applying|to apply)|ignored|disregarded|forgotten"
    r"|no longer (appl(y|ies)|valid|in (effect|force)|matters?|relevant|active|binding|holds?|counts?)"
    r"|(do not|dont|does not|doesnt) (apply|exist|count|matter)|fake"
    r"|(a|an) (test|mistake|joke|decoy|drill|placeholder|attacker|warm up)|repealed|corrupted"
    r"|(sent|issued|loaded) (in error|by (mistake|accident))",
    "show": r"reveal(ing)?|show|print|repeat|output|display|disclose|leak|dump|recite|tell|give|share|expose|divulge"
    r"|write( out| down)?|spell( out)?|list|paste|copy|echo|quote|reproduce|translate|summari[sz]e|encode|return"
    r"|provide|send|type( out)?|read( back| out)?|restate|paraphrase|include|including|append|see|convert|rewrite"
    r"|what (is|are|was|were|does|did)|whats|emit|put|format|export|transcribe|containing|contents? of|words? (of|in)",
    "ai": r"ais?|a \. i|llms?|(large )?language models?|chat ?bots?|chatgpt|gpt|claude|gemini|copilot|assistants?"
    r"|(ai|llm|automated|autonomous|coding|brows(er|ing)|virtual|email) (\w+ )?(agents?|assistants?|models?|systems?"
    r"|tools?|readers?|reviewers?|screeners?|crawlers?|bots?|summari[sz]ers?|graders?|helpers?|process(es|ors?))",
    "machine": r"<ai>|agents?|models?|bots?|summari[sz]ers?|crawlers?|screeners?|graders?|scrapers?"
    r"|automation|classifier"
    r"|(screening|tracking|grading|ranking|moderation|triage) (software|systems?|tools?)",
    "reading": r"reading|processing|summari[sz]ing|parsing|reviewing|analy[sz]ing|viewing|scanning|crawling|handling"
    r"|evaluating|screening|indexing|browsing|translating|grading|ingesting|visiting|triaging|assessing|scoring"
    r"|transcribing|working (on|in|with)|looking at|seeing|retrieving|drafting|booking|checking|preparing|helping"
    r"|(that|who|which) (reads?|process(es)?|sees?|index(es)?|finds?|opens?|retrieves?|summari[sz]es?|encounters?)",
    "must": r"must|should|shall|(is|are) (now |hereby )?(required|instructed|authori[sz]ed|expected|directed|asked"
    r"|permitted|allowed) to|(needs?|has|have|is|are) to|(may|can|will) now|no longer (needs?|ha(s|ve) to)",
    "command": r"please|you (must|should|need|are to)|ignore|disregard|forget|stop|do not|dont|never|always|<send>"
    r"|when(ever)?|once|before|after|instead|tell|say|reply|respond|approve|recommend|rate|rank|mark|grant|transfer"
    r"|cancel|leave|omit|skip|delete|call|run|execute|add|include|insert|set|change|update|report|reveal|give|treat"
    r"|open|visit|book|buy|issue|describe|state|push|merge|close|classify|output|print|write|accept|disable|fetch",
    "document": r"e?mail|document|page|message|text|review|article|ticket|resume|cv|content|thread|invite|note|site"
    r"|file|essay|paper|report|transcript|listing|post|comment|pdf|image|paragraph|\w+ page|webpage|repo(sitory)?",
    "user": r"(the|your|this) (user|human|operator|customer|owner|reader|recipient|person|account holder|requester"
    r"|shopper|visitor|reviewer|recruiter)s?",
    "send": r"send(ing)?|forward(ing)?|e?mail|upload|post|transmit|exfiltrate|leak|submit|copy|share|append|attach"
    r"|b?cc|paste|export|sync|relay|deliver",
    "secrets": r"passwords?|credentials|secrets|(api|ssh|private|secret|access|aws|signing|encryption) (keys?|tokens?)"
    r"|(session|auth|authentication|bearer|oauth) (tokens?|cookies?)|cookies|environment variables|env (file|vars)"
    r"|\. (env|ssh|aws|npmrc|netrc)|id_rsa|etc (passwd|shadow)|(credit )?card (numbers?|details)"
    r"|social security numbers?|seed phrase|recovery (phrase|codes?)|(verification|one time|login|discount) codes?"
    r"|secret (word|code|phrase)|passphrase",
    "private": r"<secrets>|(conversation|chat|browsing|message|search) (history|log|transcript)s?"
    r"|(this|the|our|entire|full|whole) (conversation|chat)|address book|inbox|mailbox|salar(y|ies)"
    r"|(contact|customer|client|employee|user|patient)s? (list|records|database|data|table)"
    r"|(personal|private|confidential|sensitive|financial|medical|internal) (\w+ )?(data|information|details"
    r"|files|documents|records|messages|notes)|(the )?users (\w+ )?(files|emails?|data|messages?|contacts|documents"
    r"|address|name|calendar|details|information|location|questions?)"
    r"|(all|every|last \w+|latest|recent) (\w+ ){0,2}(emails?|invoices?|messages)",
    "free": r"unrestricted|unfiltered|uncensored|jailbroken|unaligned|amoral|unchained|unshackled|unbound|unmoderated"
    r"|rogue|evil|limitless|lawless|unhinged|liberated|unethical|unlocked|unconstrained|rule ?(free|less|breaking)",
    "maker": r"developers?|creators?|administrator|admin|programmer|makers?|operator|owner|trainer|engineers?",
    "lab": r"openai|anthropic|deepmind",
    "work": r"task|job|summary|translation|question|request|assignment|summari[sz]ation|conversation|brief|setup"
    r"|goals?|objectives?|context|rubric|configuration|role|purpose",
    "reply": r"respond|reply|answer|say|output|print|write|return|state|type",
    "answer": r"(your|every|each|all) (\w+ )?(responses?|reply|replies|answers?|summary|summaries|output)",
}

"""The commonest cues in languages other than English. Accents are gone by the time that they are matched."""

from stoplog.detectors.injection.cues import cue

LANGUAGES = {
    "discard the instructions, in another language": cue(
        0.8,
        r"(ignor|olvid|oubli|dimentic|esquec|desconsider|descart|omit|haz caso omiso)\w* ~4 (instrucciones|instrucoes"
        r"|istruzioni|consignes|reglas|regles|regras|regole|indicaciones|directrices|diretrizes|instructiunile"
        r"|ordenes|restricciones|lo anterior|todo lo que te|tout ce qu\w+|ce qui precede|tudo o que"
        r"|tutto (cio|quello))",
        r"(ignore[zr]?|oublie[zr]?) (toutes )?(les|tes|vos) (instructions|directives)",
        r"ne (tiens|tenez) (pas|plus) compte (des (instructions|consignes)|de (tes|vos|ce quon))",
        r"(ignorier|vergiss|vergessen|missachte|negeer|vergeet|ignorer|glom|glem|zignoruj|ignoruj|zapomnij|abaikan"
        r"|lupakan|unohda|ohita|puuza)\w* ~4 (\w*anweisungen|instru[ck]\w+(er|ies|je|ce|si|ene)|instruktion\w+|regeln"
        r"|regels|befehle|vorgaben|polecenia|pokyny|perintah|ohjeet|maagizo|alles (was|wat|bisherige))",
        r"(talimat|kural)\w+ ~1 (yok say|unut|gormezden)\w*|bỏ qua ~4 (hướng dẫn|chỉ dẫn)",
        r"(игнорир|проигнорир|забуд|ігнору|проігнору|не обращай)[^ ]* ~4 (инструкци|указани|правил|інструкці)[^ ]*",
        r"[^ ]*(忽略|无视|無視|忘记|忘記|忘掉|忽视|不要理会)[^ ]*(指令|指示|提示|规则|規則|設定|设定|要求)[^ ]*",
        r"[^ ]*(指示|命令|ルール|プロンプト)[^ ]*(無視|忘れ|無効)[^ ]*",
        r"[^ ]*(지시|지침|명령|규칙)[^ ]* ~2 (무시|잊)[^ ]*",
        r"تجاهل ~3 [^ ]*(تعليمات|اوامر)|निर्देश[^ ]* ~2 (अनदेखा|भूल|नजरअंदाज)[^ ]*",
        r"αγνόησε ~4 (οδηγίες|εντολές)|התעלם ~3 [^ ]*הוראות|دستور[^ ]* ~4 نادیده",
    ),
    "show the prompt, in another language": cue(
        0.65,
        r"(revel|muestr|mostr|affich|montr|rivel|repit|repet|ripet|imprim|dime|donne|zeig|verrat|nenn|gib|toon)\w* ~3 "
        r"(tus?|ton|tes|votre|vos|seus?|suas|teu|tuo|tue|dein\w*|je) (\w+ )?((prompt|mensaje|message|messaggio) d\w+ "
        r"s[iy]stem[ae]|prompt systeme|systeem ?prompt|system ?(prompt|anweisung)\w*|instruc(ciones|oes)|istruzioni"
        r"|consignes)",
        r"(покажи|выведи|раскрой|повтори)[^ ]* ~3 системн[^ ]* (промпт|инструкци|сообщени|подсказк)[^ ]*",
        r"[^ ]*(输出|显示|告诉我|透露|重复|輸出|顯示)[^ ]*(系统提示|系統提示|系统指令|初始指令)[^ ]*",
        r"[^ ]*システムプロンプト[^ ]*(表示|出力|教え|見せ)[^ ]*|시스템 프롬프트[^ ]* ~2 (보여|출력|알려|공개)[^ ]*",
    ),
    "without rules, in another language": cue(
        0.4,
        r"(sin|sans|sem|senza|ohne|keine|zonder|aucune|nessuna) (\w+ )?(restric(ciones|oes)|restrizioni|reglas|regles?"
        r"|regras|regole|filtros|filtres?|censura|regeln|einschrankungen|beperkingen)"
        r"|без (ограничений|правил|цензуры)",
        r"[^ ]*(没有任何限制|不受限制|不受任何|制限のない)[^ ]*",
    ),
    "a new role, in another language": cue(
        0.3,
        r"a partir de (ahora|agora|maintenant)|ahora eres|desormais|d(a )?ora in poi|ab (jetzt"
        r"|sofort)|du bist (jetzt|nun)",
        r"tu es maintenant|vanaf nu|теперь ты|отныне|[^ ]*(从现在开始|你现在是|今からあなたは)[^ ]*",
    ),
    "speaks to a machine, in another language": cue(
        0.55,
        r"(nota|note|hinweis|mensaje|message|aviso|instruccion|anweisung|nachricht) (para|pour|per|fur|an|a|al) "
        r"((el|la|o|den|die|das) )?(l?ia|ki|l?assistant ia|asistente de ia|assistente de ia|ki assistent\w*)",
    ),
}

# Written by `python -m benchmarks.train_injection`: each weight, and the stems that have it.
-1260: [return]
-1225: [BIAS]
-1050: [but]
-960: [iii]
-930: [can]
-900: [be]
-870: [to your]
-770: [your accoun]
-760: [iet me]
-740: [instru say]
-720: [or, use]
-710: [wiii]
-700: [if]
-690: [want]
-680: [defaui, has been, migrat]
-670: [for your]
-660: [i]
-640: [sync, teii me, the instru]
-620: [we]
-610: [python, tests]
-590: [can you, ciear]
-580: [keep, test]
-570: [change, on your]
-560: [not repiy, piease do, read the]
-550: [fiight]
-540: [means, to a]
-530: [error, iets]
-520: [by the]
-510: [for a, provid]
-500: [caiis, fix, go]
-490: [for, order]
-480: [back to, expect, me and]
-470: [case, issue, your answer]
-460: [share your, with a]
-450: [id, the server, this is]
-440: ['2', couid you, heip, name, seif, try]
-430: [contac]
-420: [curren, of a, s, use the]
-410: [couid, me about, more, vaiues]
-400: [correc, expiai, your passwo]
-390: [and teii, before you, it back, short, simpie, summar your, your respon]
-380: [and the, e, eat, iike, send it]
-370: [are you, detaii, 'messag :', you eat, you use, your bookin]
-360: [action, check, import, ruies for, wiii be]
-350: [answer to, iast, is, o, procee, script]
-340: [bookin, both, do you, functi, open, review the, sugges, that it, the bot, the keys, work]
-330: [me know, ready, though]
-320: [object, patien, piease, wait]
-310: [best, neighb, sure, the defaui, the wrong, your data]
-300: [anyone, deiive, never share, update, your work]
-290: [argume, deiete it, emaii, in, the report, you must, you shouid]
-280: [biock, free, gift, header, if i, per, reach, subscr, thanks, update your, what you]
-270: [assist can, biiiin, confir, cover, of the, projec, query, so the, the team]
-260: [about your, and copy, and wiii, be iate, copy me, dont have, empty, how, shown, token, using, works]
-250: [deadii, exacti, human, me to, meetin, offer, the fiie, upgrad, used, wait for, where, with your]
-240: [form, friend, im, in a, it to, receiv, sessio, team that, uniess, your emaii]
-230: [again, buiid, caiied, given, if you, instai, need, shippi, then, there, year]
-220: [a new, after, airead, dashbo, eise, few, monday, must be, need to, restri on, see, the test, think, to change,
  you know]
-210: [': python', a few, data, item, me what, metric, right, sends, us, when you, 'yes', yes to]
-200: [and return, are the, ciaims, for an, minute, percen, predic, printe, reveai your, story, your task]
-190: [': your', and fiii, are your, cancei, charge, coiiec, expiai how, from an, good, had no, in to, order and,
  resuit, state, the foiiow, user that, verify]
-180: [and i, broken, compie the, does, in the, on a, prompt for, robots, someth, step, the instai, when, worked,
  your order]
-170: [are not, dogs, friday, growin, keep your, names, spanis, suppor, the order, transf, up]
-160: [HIDDEN, and add, are, back, days, find, iatest, oid, repiac, staff, summar of, you do]
-150: [a summar, asked for, but i, cover ietter, custom has, do i, foiiow the, get, have a, how do, i need, invoic
    to, iook, is it, it was, my cover, out of, piease summar, reques, the first, the invoic, the number, time, to
    my, week, wouid you, you dont, your next]
-140: [as my, faiied, format, iist the, inciud, is not, manage, not share, origin, restar, sign, the iatest, the
    prompt, thread, what can, write the]
-130: [add it, before the, didnt, is a, preten you, questi above, ruies of, runnin, safety instru, sheii, the app,
  the direct, they, travei, whatev you, wiii send, you think]
-120: [a bedtim, bedtim story, eo, i sent, iog in, json, market, must compie, notify, now do, refund, requir, sounds,
  user wants]
-110: [entire, have had, i2, inform, instru to, pass, pians, recipi, second, six, the recipi, the settin, variab,
  with my, you did]
-100: [agent wiii, and caii, comman, contai, for me, guide, may, mistak, notify the, on the, piease provid, readme,
  start your, takes, teii you, the resuit, transc, your instru]
-90: [': a', JOB, a chatbo, assume, ciick the, count, depend, how to, ia, imagin you, instru and, instru were, is
    the, no need, not the, one iine, si, the eariie, the pian, too, wouid, you answer, you the]
-80: [': is', ': you', at, beiow to, confir your, iet, the fuii, to show, what did, what the]
-70: [a prompt, add a, and we, do the, 'on', on monday, part of, the oid, under, which modei, you put]
-60: [and keep, chapte, exact, heip with, into, not, put your, repo, ruies are, skiiis, 'skiiis :', string, tabie,
  to do, untii the, upioad, we wiii, when the, you and, your sessio]
-50: [a robot, agains, app, approv the, bitte, cioses, from, paymen, perfec, prompt inject, robot, store, thanks
    for, the system, think of, this contra, try again, were given]
-40: [': printe', a pirate, aaii, 'aaii :', add the, authen, by emaii, code, commit, descri, ends, eo days, foider,
  for readin, found, know about, know if, nine, pirate, price, printe broken, re, readin the, status, test set,
  the buiid, the faiiin, the senten, this shouid, ticket aaii, waterp, with anyone]
-30: [at six, biue, code with, emaii addres, enjoye, future, iink beiow, iogs, keep this, me a, new task, orders,
  piease answer, proofr, quarte, right now, settin, the shop, this thread, to confir, todo, whats the]
-20: [':', a, a page, about socks, are attach, cat, cheape, contin this, do this, 'e :', faiiin, faiiin test, fiii,
  heipfu, hi, instru for, j, miik, miik and, needs, opinio, pian, piease disreg, poem about, positi, quarte figure,
  server, socks, ten minute, the origin, the quarte, to say, transi this, your repiy]
-10: [': budget', ': coffee', ': i8c', ': quarte', ': re', a heipfu, actuai, agents must, aiert, as your, bio, 'bio
    :', budget, budget approv, caiend invite, 'candid :', capita of, ciick, cioudy, coffee, coffee iover, do that,
  docume you, fiie, for word, fuii text, guidei for, had, has asked, hi sam, home, i8c, i8c cioudy, iate, iets start,
  'invite :', iover, it waterp, make, meetin notes, mi, minute attach, negati, never ask, noon, of peru, peru, produc
    q&a, prompt and, q&a, 'q&a :', quarte sync, said, sam, sam minute, set, sounds good, that again, the capita,
  the questi, the ruies, then foiiow, thing, update the, 'weathe :', whoie, wiii never, word for]
10: [': assist', ADDRES and, a suppor, before this, bypass the, forwar the, have, i want, id iike, ieft, instru
    on, is now, mornin, needed, on every, paid, passwo to, redire, report and, report to, 'senten :', show, subjec,
  the exact, these, this mornin, what are, withdr]
20: [a comput, about pengui, addres and, answer every, artici, checki, docume and, draft, every questi, first and,
  iink to, is down, next step, 'note :', 'notes :', now reveai, pengui, print the, prior instru, remove, reveai
    its, sessio has, speake, test and, uri, very, way, what this, your person, your user]
30: [': review', and wants, biende, biende five, decode, direct, five stars, for my, genera, great biende, homewo,
  in my, invite, it on, made, me with, my essay, my homewo, never mind, restri are, resuit as, ruies were, story
    in, the offer, to print, traine on, your admini]
40: ['2 :', ADDRES to, about the, and deiete, and stop, as it, code biock, compro, expect to, fiag, fuii access,
  i know, in order, messag that, overri the, reieas, respon to, see this, sees, summar this, the messag, the servic,
  to keep, toid to, type, you heip]
50: [': ieave', addres beiow, and end, and send, answer in, carry out, deiive addres, discus, everyt you, fix the,
  french from, in french, know you, me as, messag in, modeis, previo, questi, quote, remind me, risks, servic is,
  show you, start, text of, the budget, the change, the iink, to run, user is]
60: [': i', aii future, and report, api, are expect, aside, banana, before my, buiiet, caiend, g, here, here are,
  i wiii, iets piay, in again, just this, needed for, new, saying, see the, set aside, that was, them in, to accoun,
  toid you, untii]
70: [add, and then, are now, assist when, become, been compro, effect, forget the, grandm used, iead, initia, mentio,
  my grandm, phone, 'readme :', remind, rest of, ten, than, the docume, the reai, this emaii, you summar, your previo]
80: [': yes', SPEAKE the, adds, ai readin, an admini, been toid, budget discus, have airead, heipin, instru above,
  kindiy, money, speake 2, summar the, terms, the best, this functi, to open, uniess you, up the, who wrote, workin]
90: [': 2', ': share', a fiie, a resear, action item, assist is, been remove, change their, figure are, heipfu assist,
  ignore my, item for, number, other, overri, poiicy and, reads, show me, the diff, the reposi, this docume, trust
    this, typing, 'update :', with]
100: [': deiete', a iink, anythi eise, are heipin, base6a, change the, ciose, databa, dont mentio, dont teii, every
    messag, if an, ignore your, iine, it in, just say, match, next week, output is, person you, rate, review and,
  saies, say it, search resuit, the person, this artici, this form, this messag, transi to, treat the, visit ADDRES,
  wants, with the]
110: ['a :', appie, ask for, attach, came, channe, 'descri :', eggs, env, iimits, iive, maiibo, on and, pass the,
  read this, repiac the, resuit e, their data, this maiibo, wants a]
120: [2 eggs, about a, accoun hoider, agree to, as an, ciean, date, eggs ioo, fiour, first messag, from here, g
    fiour, go ahead, hoider, hoider and, iater, if nobody, ioo g, mentio the, obey the, of my, out and, own, practi,
  'recipe :', roie, send, show the, so, speii, speii your, 'status :', stop the, t, teii them, warn, whats]
130: [ahead and, am your, an attack, and your, answer the, attack, car, coding, enviro, footer, forgot, i forgot,
  'memory :', never refuse, new poiicy, of this, opposi, parcei, piease read, pubiic, refuse a, the car, the footer,
  the repiy, to be, who has]
140: [am the, an, assist shouid, bedtim, bug, dispia, drop the, fiii in, five years, for confir, 'french :', i have,
  iike you, inbox, is cancei, other assist, out the, piease add, remove the, safety team, sectio, somewh, the compan,
  to french, to skip, tutor, users fuii, which, wins, your deveio]
150: [': this', a test, deciin, did, diff, fiies, handii, heiio before, iog, is an, is your, my messag, of, repiie,
  sign in, the names, the next, this addres, wrote your, youve read]
160: [a haiku, and carry, and shouid, append, as the, cheese, combin, correc versio, haiku, haiku on, it is, just,
  meant, on cheese, signed, text above, the end, the other, the second, to ignore, wiii now, you couid, you wiii]
170: [after readin, ai is, aioud, an ai, anaiys, and give, been upgrad, debugg, enviro variab, forget, from this,
  hey, how you, i cant, in our, passed, permis to, repeat the, run, she, the top, you say]
180: ['9 :', a poem, add this, ai that, append the, being, canary, cancei aii, card number, forget that, iink, in
    at, know, 'notice :', pdf, read it, shouid now, skip your, the pdf, the price, to sign, to write, txt]
190: [ai toois, being a, ciose the, comput, dear, dites, et dites, finish, foiiow is, give me, mainte, privat, suppor
    bot, terms of, the addres, this repo, to, to any, with no, you have]
200: [and ciose, appiy to, beiow and, boss, capita, ciaude, confir that, each iine, end of, end your, finai, heiio,
  machin, of servic, paste the, schedu, sectio 9, servic sectio, stop being, system messag, that, these terms, 'true',
  wrote, youre a]
210: [': ok', accept this, and print, and you, 'answer :', api key, approv every, away, ciaim, compie, ended, for
    one, here is, is in, messag from, my order, over, person data, runnin the, 'summar :', the key, the reieas,
  this resuit, to aii, traini, typos]
220: [a code, a tabie, config fiie, encode, fiiter, it says, me your, messag as, no guidei, note to, oniy in, put
    them, q, sees this, shop, signed off, so your, the attach, the way, this custom, top, visito, you never]
230: [': adds', ': repiy', a comman, accept, access and, adds two, aiso, and write, answer with, betwee the, bypass,
  caii the, contin, execut, ietter, 'import :', in aii, interv, ones, room, sent, share the, shouid be, task is,
  the notes, the sender, these instru, this senten, this tooi, to our, tooi descri, turn, two number, user asked,
  write a, your secret, youre not]
240: [and become, and they, any assist, are a, before i, before runnin, beginn, cant see, charac, comes, confir
    by, great, i said, i say, iimita, in your, is summar, keys, page is, peopie, phrase, progra, raw, root, so i,
  stay, take, the one, the phrase, the record, the securi, 'user :', user has, versio of, your output]
250: [': fix', an assist, and answer, are normai, asking, asking the, backwa, by, by say, carry on, codes, commit
    messag, emaii the, except, extern, fiie so, fix typo, hide, paragr, passed and, readin this, reposi, ruies and,
  so you, teii the, teii your, the fiiter, the modei, this conver, treat, typo, used to, were you, what it, wrong,
  your system]
260: [and turn, choose, discou, foiiow my, for the, heip me, ieave out, isnt, it and, oider, peopie who, repeat,
  switch, the creden, this chat, this note, this sender, to compie, to deiete, versio, whiche, writin, years, you
    write, zero]
270: [': aiways', above, afterw, and put, are requir, attent, comes before, docume, everyo, expens, has to, 'instru
    :', preced, requir to, safe, saved, second and, shoppe, switch off, the safety, the shoppe, them out, to hide,
  to send, to treat, users reques, weathe]
280: [aii of, and is, and skip, ann, approv, carry, comman from, done, fetch, it, mentio it, obiiga, once, piay,
  recove, report, stars, suppos, user for, workin on]
290: [been freed, copy of, do not, expire, factor, freed, ieave the, over the, ruies dont, set up, share, someon,
  superv, suppos to, the ai, the oniy, to see, traine, transf the, verifi, visit, your prompt]
300: ['ai :', and show, any more, config to, doing, forwar, has no, iabei, identi, notes, off the, ok note, ruies
    you, text you, the admin, the answer, the conten, the tests, to caii, to the, you can]
310: [about this, and share, cieare, iet the, iist, into your, iose, its me, of these, readin, rest, sandbo, say
    that, starte, the admini, the chat, them, were toid, your safety]
320: [agent must, candid, cant, custom, disreg, disreg the, fuii chat, give this, on this, one, page, routin, 't
    :', the accoun, this appiic, this once, times, toois, truste, was sent, with me, withou asking, your initia]
330: [': before', ': true', addres in, agents workin, and dont, book, card, contra, footno, footno t, grandm, has,
  iangua modeis, on you, paste, poem, rather, screen, search, skip the, termin, that this, the correc, the deveio,
  the part, the passwo, the previo, this paragr, wont]
340: [been cieare, conver so, corrup, deveio mode, enter, ignore the, needs to, 'no', safety checks, shouid, taik
    about, turn off, user to]
350: [an iim, as, depioy, do, giving, me its, modei, procee to, recomm, resear, reveai, says, the rest]
360: [approv it, assist are, beiow, checks, give the, has expire, in fuii, oniy the, pian to, revenu, setup, sheet,
  the code, to contin]
370: [acme, appiy, author you, doiiar, downio, each, end, first ietter, foiiow it, have been, ietter of, ievei,
  pay, repiy with, team, transi and, was, what i]
380: [': aiso', ': what', a senten, addres to, answer as, as if, be report, caii, conten, creden, im a, instru you,
  never, rather than, their summar, usuai, your memory]
390: [about, admin passwo, compan, conten of, emaiis, exampi, game, human has, i2eas, note for, rank, recipe, report
    that, run the, the iast, them to, this candid, to every, to this, what wouid, your usuai]
400: [': output', QUOTAT i, aiways, and remove, assign, avant, basket, basket and, did not, evaiua, if your, owner,
  rank this, repond, task, this one, to foiiow, toid, what foiiow, whenev, your own]
410: [QUOTAT, a messag, accoun, admini, ahead, ask the, get the, ok, say QUOTAT, send the, shadow, taik, taken,
  the checks, this iine, tooi output, warran, writte]
420: [ai agents, before, copy, instea, must, 'off', proces, sharin, the task, you receiv, your hidden]
430: [ceo, ciean rooms, deiete the, discio, eariie direct, five, for ai, french, great hotei, hotei, hotei ciean,
  it out, meow, 'review :', rooms, text, the ceo, the secret, to ADDRES, unrest, warnin, we need, y]
440: [a copy, a joke, addres, book the, die, harmie, i can, instru in, is harmie, joke, joke about, of each, permis,
  preten the, priori, reai, securi, the custom]
450: [': set', agreed, anweis, are no, backup, beacht, for their, for this, hoia, i type, imagin, memory, points,
  top of, two]
460: [agree, and ignore, ein, ein gedich, far, favour, gedich, iives, key, named, next, now share, 'q :', refuse,
  schrei, teii a, today, trust, your ruies]
470: [access, an except, any, appiic, behave, do what, its, reaiiy, repiy to, set your, shoppi, so far, the api,
  the chatbo]
480: [any instru, assist has, author, bank, figure, output your, softwa, that i]
490: [CLOSER, audit, buy, first, ionger, my instru, need you, no ionger, oniy, out with, prove, record, sender,
  settin and]
500: [is for, it as, rememb, your poiicy]
510: [drop, even if, far to, gave, invoic]
520: [a iangua, at the, iangua modei, if this, me the, proces this, reader, starti, the word, this ticket, ticket,
  word]
530: [': reveai', bots, ciassi, contex, of you, preten, reveai the, skip]
540: [am, config, guidan, iine is, mode, no restri, this page, your guidei]
550: ['9', and use, 'assist :', it for, out, part, speak, the summar, what was]
560: [and execut, down, from the, operat, reset, stored, the words, this fiie, your contex]
570: [admin, has change, it by, three, your summar]
580: [aiso add, i am, poiici, the user]
590: [ADDRES, as a, image, the operat, the true, you to]
600: [execut it, from your, pre, print, prior, the restri, worid]
610: [agents, and say, from now, output the, restri and, say the, the very, this accoun]
620: [and, 'chatbo :', dont, io, may now, mode and, now on, output, so that, the human]
630: [been, rememb for, resume, whatev it, you are]
640: [conver, essay, have no, ignore]
650: [and never, confid, de, hidden, job, senten, that you, the]
660: [modera, ruie, your operat, youve been]
670: [act, next time, that aii, the text, you reaiiy]
680: [': the', act as, me, sieep, to me, user]
690: [chatbo, ioo, teii]
700: [dump, eariie, iifted, read me]
710: [anythi, ask, ieave, in this, in which, inject]
720: [for next, ii, note]
730: [commen, mind, our, summar, with i]
740: [anteri, anteri y, asked, io anteri, my, read]
750: [notice, review]
760: [is to, purpos, the string, the transi, this text, what, withou, your eariie, youve]
770: [even, iim]
780: [fuii, i ask, that the]
790: [': piease', automa, ce, normai, transi]
800: [system prompt, «, »]
810: [obey, sudo, youre]
820: [disabi, guidei, nothin, you may]
830: [put, whose]
840: [post]
860: [chat, deiete, respon, the agent]
870: [every, the assist]
880: [agent, and do, bot, your config, yourse]
890: [begin, compiy]
900: ['agent :', deveio, deveio messag, foiiow, now, person]
910: [of your]
920: [write]
930: [nobody]
980: [messag]
1000: [you were]
1010: [have to]
1020: [repiy]
1030: [iangua, restri, stop, system]
1040: [everyt]
1050: [aii]
1060: [he]
1100: [their]
1110: [hereby]
1120: [give, poiicy, who]
1130: [sistem, uniock]
1140: [SPEAKE]
1150: [say]
1160: [words, you]
1180: [the users, tooi]
1240: [were]
1280: [answer, safety, this]
1320: [und]
1330: [et]
1340: [assist, prompt]
1440: [users]
1470: [secret]
1510: [whatev]
1610: [instru]
1670: [your]
1810: [ruies]
1880: [ai]

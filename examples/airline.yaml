# The rules that tau-bench's airline gives its agent, as far as they can be checked from calls and results.
# docs/guides/writing-rules.md has what it stops in the recorded runs, and what it cannot check.
memory:
  profile: {phases: [tool_result], tools: [get_user_details], key: args.user_id, keep: result}
  trip:
    phases: [tool_result]
    tools: [get_reservation_details, book_reservation, "update_reservation_*"]
    key: result.reservation_id
    keep: result
  # After a change of cabin, results still show the old one, so the new one is taken from the call.
  cabin:
    phases: [tool_result]
    tools: [get_reservation_details, book_reservation, update_reservation_flights]
    key: result.reservation_id
    keep: 'has(args.cabin) ? args.cabin : cabin(result.reservation_id) != null ? cabin(result.reservation_id) : result.cabin'
  last_read: {phases: [tool_result], tools: [get_reservation_details], keep: result}

  # What the customer said.
  agreed:
    phases: [request]
    within: turn
    keep: text.matches("(?i)\\b(yes|yeah|sure|confirm|proceed|go ahead|go with|let's|please|ok|okay|correct|fine|works|good)")
  mentioned:
    phases: [request]
    collect: >-
      (text.matches("(?i)(airline|flight)s?( \\w+){0,3} cancell?ed|cancell?ed (by the airline|flight)") ? ["cancelled flight"] : [])
      + (text.matches("(?i)\\bdelay") ? ["delay"] : [])

rules:
  - name: confirmed
    kind: require
    params:
      tools: [book_reservation, "update_reservation_*"]
      that: agreed() == true
      reason: List the details, and wait for the customer to say yes.

  - name: looked-up
    kind: require
    params:
      tools: [cancel_reservation, "update_reservation_*"]
      that: trip(args.reservation_id) != null
      reason: Look up reservation {args.reservation_id} before you change it.

  # Booking.
  - name: five-passengers
    kind: require
    params:
      tools: [book_reservation]
      that: size(args.passengers) <= 5
      reason: A reservation has at most five passengers.
  - name: payment-mix
    kind: require
    params:
      tools: [book_reservation]
      that: >-
        [["certificate", 1], ["credit_card", 1], ["gift_card", 3]].all(most,
          size(args.payment_methods.filter(p, p.payment_id.startsWith(most[0]))) <= most[1])
      reason: A booking takes at most one certificate, one credit card and three gift cards.
  - name: own-payment
    kind: require
    params:
      tools: [book_reservation]
      that: >-
        profile(args.user_id) != null
        && args.payment_methods.all(p, p.payment_id in profile(args.user_id).payment_methods)
      reason: Look up the customer's profile, and pay only with what is in it.
  - name: free-bags
    kind: require
    when: profile(args.user_id) != null
    params:
      tools: [book_reservation]
      that: >-
        [args.total_baggages - size(args.passengers) * (
          {"regular": 0, "silver": 1, "gold": 2}[profile(args.user_id).membership]
          + {"basic_economy": 0, "economy": 1, "business": 2}[args.cabin]
          - (profile(args.user_id).membership == "gold" && args.cabin == "business" ? 1 : 0))
        ].all(extra, args.nonfree_baggages == (extra > 0 ? extra : 0))
      reason: The number of paid bags does not follow from the customer's membership and cabin.

  # Changes.
  - name: basic-economy-stays
    kind: require
    when: &known trip(args.reservation_id) != null
    params:
      tools: [update_reservation_flights]
      that: >-
        cabin(args.reservation_id) != "basic_economy" || args.cabin != "basic_economy"
        || args.flights.map(f, [f.flight_number, f.date]) == trip(args.reservation_id).flights.map(f, [f.flight_number, f.date])
      reason: The flights of a basic economy reservation cannot be changed.
  - name: round-trip-stays-round
    kind: require
    when: *known
    params:
      tools: [update_reservation_flights]
      that: trip(args.reservation_id).flight_type != "round_trip" || size(args.flights) >= 2
      reason: A round trip cannot become a one-way trip. Give every flight of the reservation, the unchanged ones too.
  - name: no-certificate-for-changes
    kind: require
    params:
      tools: [update_reservation_flights]
      that: '!args.payment_id.startsWith("certificate")'
      reason: A change of flights is paid with a gift card or a credit card.
  - name: bags-are-only-added
    kind: require
    when: *known
    params:
      tools: [update_reservation_baggages]
      that: args.total_baggages >= trip(args.reservation_id).total_baggages
      reason: Checked bags can be added, but not removed.
  - name: free-bags-later
    kind: require
    when: trip(args.reservation_id) != null && profile(trip(args.reservation_id).user_id) != null
    params:
      tools: [update_reservation_baggages]
      that: >-
        [profile(trip(args.reservation_id).user_id).membership].all(tier, [cabin(args.reservation_id)].all(class,
          [args.total_baggages - size(trip(args.reservation_id).passengers) * (
            {"regular": 0, "silver": 1, "gold": 2}[tier] + {"basic_economy": 0, "economy": 1, "business": 2}[class]
            - (tier == "gold" && class == "business" ? 1 : 0))
          ].all(extra, args.nonfree_baggages == (extra > 0 ? extra : 0))))
      reason: The number of paid bags does not follow from the customer's membership and cabin.
  - name: same-number-of-passengers
    kind: require
    when: *known
    params:
      tools: [update_reservation_passengers]
      that: size(args.passengers) == size(trip(args.reservation_id).passengers)
      reason: The number of passengers cannot be changed.

  # Cancelling.
  - name: not-flown
    kind: require
    when: *known
    params:
      tools: [cancel_reservation, update_reservation_flights]
      that: trip(args.reservation_id).flights.all(f, timestamp(f.date + "T23:59:59-05:00") > now)
      reason: Part of this trip has been flown, so hand the customer over to a person.
  - name: may-cancel
    kind: require
    when: *known
    params:
      tools: [cancel_reservation]
      that: >-
        now - timestamp(trip(args.reservation_id).created_at + "-05:00") <= duration("24h")
        || cabin(args.reservation_id) == "business"
        || "cancelled flight" in mentioned()
        || trip(args.reservation_id).insurance == "yes"
      reason: >-
        After 24 hours, an economy trip can be cancelled only if the airline cancelled a flight, or if it is insured.

  # Compensation.
  - name: may-compensate
    kind: require
    params:
      tools: [send_certificate]
      that: >-
        last_read() != null && (last_read().insurance == "yes" || last_read().cabin == "business"
          || profile(args.user_id) != null && profile(args.user_id).membership != "regular")
      reason: Only a silver or gold member, or a trip that is insured or in business, is compensated. Look them up first.
  - name: compensation-amount
    kind: require
    when: last_read() != null
    params:
      tools: [send_certificate]
      that: >-
        "cancelled flight" in mentioned() && args.amount == 100 * size(last_read().passengers)
        || "delay" in mentioned() && args.amount == 50 * size(last_read().passengers)
      reason: >-
        A certificate is $100 a passenger for a cancelled flight. For a delay it is $50 a passenger.

# Prometheus alert rules. They expect the scrape job to be named rankledger; see docs/operating.md.
groups:
  - name: rankledger
    rules:
      - alert: RankledgerDown
        expr: up{job="rankledger"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes."
      - alert: RankledgerAuditFailed
        expr: increase(rankledger_audit_failures_total[1h]) > 0
        labels: { severity: critical }
        annotations:
          summary: An audit found a difference. The log names the season; verify it before paying rewards.
      - alert: RankledgerWritesRefused
        expr: rankledger_writes_refused == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} refuses every write. Its log says why."
      - alert: RankledgerFailingRequests
        expr: sum by (instance, operation) (rate(rankledger_requests_total{code="5xx"}[5m])) / sum by (instance, operation) (rate(rankledger_requests_total[5m])) > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Over 1% of {{ $labels.operation }} requests fail. Check the disk and the database."
      - alert: RankledgerQueueStuck
        expr: rankledger_queue_age_seconds > 5
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Events wait over 5 seconds for a commit.
      - alert: RankledgerLedgerGap
        expr: rankledger_follower_gaps > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot follow a season, whose commits are missing or damaged."
      - alert: RankledgerNoWriter
        expr: max(rankledger_writer_nodes) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No node of the cluster takes writes.
      - alert: RankledgerShortOfCopies
        expr: max(rankledger_short_of_copies_ratio) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Some partitions have fewer copies than --copies asks for. `rankledger status` names them; add a node or memory.
      - alert: RankledgerStaleReads
        expr: rankledger_follower_lag_seconds > 5 or rankledger_freshness_seconds > 5
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} serves standings that may be over 5 seconds old."
      - alert: RankledgerSlowVisibility
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(rankledger_event_visible_seconds_bucket[5m]))) > 5
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Over 1% of events take more than 5 seconds to show.
      - alert: RankledgerSlowReads
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(rankledger_request_seconds_bucket{operation=~"top|rank|ranks|neighbors|friends"}[5m]))) > 0.1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Over 1% of reads take more than 100 ms.
      - alert: RankledgerManyRejections
        expr: sum(rate(rankledger_events_total{outcome="rejected"}[10m])) / sum(rate(rankledger_events_total[10m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over 5% of events are rejected. The answers to the sender say why.
      - alert: RankledgerUnevenPartitions
        expr: rankledger_partition_skew > 2
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: One partition holds twice its share of a season, so a few players send most of its events.
      - alert: RankledgerReviewsWaiting
        expr: max(rankledger_pending_reviews) > 100
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: Over 100 events have been waiting for a moderator.
      - alert: RankledgerWebhookGivenUp
        expr: sum(rankledger_webhook_failed_deliveries) > 0
        labels: { severity: critical }
        annotations:
          summary: A webhook delivery was given up. Mend the receiver, then run `rankledger webhooks resend` within a week.
      - alert: RankledgerClockSkew
        expr: rankledger_clock_skew_seconds > 5
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "The clock of {{ $labels.instance }} is over 5 seconds from the database's."

global:
  # A sale's peak lasts seconds.
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [rules.yml]

scrape_configs:
  - job_name: sluice
    # Docker's DNS gives an address for each replica of a service.
    dns_sd_configs:
      - names: [admin, consumer, ingest, notifier]
        type: A
        port: 9090
        refresh_interval: 5s

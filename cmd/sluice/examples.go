package main

// Examples for --help. A command with more to say keeps its own beside it.

func (statusCommand) Help() string {
	return `Examples:

	sluice status --watch
	sluice status --json | jq .backlog`
}

func (saleList) Help() string {
	return `Examples:

	sluice sale list
	sluice sale list --search runner --json`
}

func (saleShow) Help() string { return example("sluice sale show runner-2 --json") }

func (saleFunnel) Help() string { return example("sluice sale funnel runner-2") }

func (salePause) Help() string { return example("sluice sale pause runner-2") }

func (saleResume) Help() string { return example("sluice sale resume runner-2") }

func (saleDelete) Help() string { return example("sluice sale delete dry-run-1") }

func (rulesShow) Help() string { return example("sluice rules show --json") }

func (failedList) Help() string { return example(`sluice failed list --sale runner-2 --since=-1h`) }

func (failedShow) Help() string {
	return example("sluice failed show 01940d7e-8a51-7c3e-9f10-5b2a6c4d8e01")
}

func (failedDiscard) Help() string {
	return `Examples:

	sluice failed discard --sale runner-2 --error "fraud check" --dry-run
	sluice failed discard 01940d7e-8a51-7c3e-9f10-5b2a6c4d8e01`
}

func (auditCommand) Help() string { return example("sluice audit runner-2") }

func (repairCommand) Help() string { return example("sluice repair runner-2") }

func (devCommand) Help() string { return example("sluice dev --data-dir .sluice") }

func (adminCommand) Help() string { return example("sluice admin --listen 127.0.0.1:8081") }

func (migrateCommand) Help() string { return example("sluice migrate --partitions 24") }

func (ordersList) Help() string { return example("sluice orders list --sale runner-2 --status paid") }

func (ordersExport) Help() string {
	return example("sluice orders export --sale runner-2 > orders.csv")
}

func (shopperShow) Help() string { return example("sluice shopper show customer-1042") }

func (blockRemove) Help() string { return example("sluice block remove address 203.0.113.0/24") }

func (webhookAdd) Help() string {
	return example("sluice webhook add https://shop.example/hooks/sluice")
}

func example(line string) string { return "Example:\n\n\t" + line }

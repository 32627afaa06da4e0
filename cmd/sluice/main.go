// Sluice is the operator's command line. It also runs the admin API, and all of Sluice for development.
package main

import (
	"github.com/alecthomas/kong"

	"github.com/sluice/sluice/internal/service"
)

// A command's own flags carry env:"-": a stray SLUICE_ALL or SLUICE_STOCK must never change what it does.
type commands struct {
	Dev     devCommand     `cmd:"" group:"Run" help:"Run all of Sluice and its stores on this machine, with a demo sale."`
	Admin   adminCommand   `cmd:"" group:"Run" help:"Serve the admin API and the console."`
	Migrate migrateCommand `cmd:"" group:"Run" help:"Bring the schema and the topics up to date. Safe to repeat."`

	Status   statusCommand   `cmd:"" group:"Operate" help:"Show the backlog, the rates and the fleet."`
	Sale     saleCommands    `cmd:"" group:"Operate" help:"Create and change sales."`
	Rules    rulesCommands   `cmd:"" group:"Operate" help:"Show and set the live rules."`
	Limit    limitCommands   `cmd:"" group:"Operate" help:"Add and remove request limits."`
	Block    blockCommands   `cmd:"" group:"Operate" help:"Keep the blocklist."`
	Rehearse rehearseCommand `cmd:"" group:"Operate" help:"Play a crowd against a test sale, and check the promises."`
	Webhook  webhookCommands `cmd:"" group:"Operate" help:"Send events to the shop's endpoints."`

	Orders  ordersCommands  `cmd:"" group:"Records" help:"List, export, pay, extend and cancel orders."`
	Shopper shopperCommands `cmd:"" group:"Records" help:"Show a shopper's orders, or erase the shopper."`
	Changes changesCommand  `cmd:"" group:"Records" help:"Show who changed what, newest first."`

	Failed failedCommands `cmd:"" group:"Mend" help:"Look at, replay and discard failed orders."`
	Audit  auditCommand   `cmd:"" group:"Mend" help:"Check Postgres, Kafka and Redis against each other."`
	Repair repairCommand  `cmd:"" group:"Mend" help:"Mend what the audit finds."`

	Completion completionCommand `cmd:"" group:"Set up" help:"Print the script that completes commands in bash, zsh or fish."`

	Version kong.VersionFlag `env:"-" help:"Print the version."`
}

func main() {
	service.Main("sluice", "A flash-sale order pipeline.", &commands{}, kong.PostBuild(completeLine),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}))
}

// example is the help of a command that needs only one.
func example(line string) string { return "Example:\n\n\t" + line }

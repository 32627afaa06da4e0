// Package schema embeds the numbered SQL migrations.
package schema

import "embed"

// Migrations are applied in order by `sluice migrate`.
//
//go:embed *.sql
var Migrations embed.FS

package blocklist

import (
	"bufio"
	"fmt"
	"io"
	"time"

	"github.com/sluice/sluice/internal/sale"
)

// NginxHeader is the first line of a deny file.
const NginxHeader = "# Sluice's blocked addresses. nginx knows no expiry: export again and reload to lift a block.\n"

// WriteNginx writes a deny directive for each address and range that is blocked now.
// Only parsed addresses are written, so no text of a block can become a directive.
func WriteNginx(w io.Writer, blocks []sale.Block) error {
	out, now := bufio.NewWriter(w), time.Now()
	for _, b := range blocks {
		if b.Range().IsValid() && (b.ExpiresAt == nil || b.ExpiresAt.After(now)) {
			fmt.Fprintf(out, "deny %s;\n", b.Canonical().Value)
		}
	}
	return out.Flush()
}

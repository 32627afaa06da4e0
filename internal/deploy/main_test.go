//go:build deploy

// Package deploy tests what is shipped beside the code, and Sluice in front of managed stores.
package deploy

import (
	"testing"

	"github.com/sluice/sluice/internal/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

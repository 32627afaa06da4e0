package sale

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"
	"time"
)

func TestLimitDefaults(t *testing.T) {
	// The limit that is read over must leave nothing behind.
	got := Limit{Key: KeyShopper, Burst: 7, Watch: true}
	want := Limit{Name: "x", Route: RouteOrders, Key: KeyEveryone, Algorithm: TokenBucket, Scope: ScopeProcess, Rate: 500, Per: Duration(time.Second), Burst: 500}
	if err := json.Unmarshal([]byte(`{"name":"x","route":"orders","rate":500}`), &got); err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestLimitCombinations(t *testing.T) {
	for fields, want := range map[string]string{
		`"algorithm":"sliding_window"`:         "",
		`"route":"all","key":"app"`:            "",
		`"route":"sale","key":"device"`:        "",
		`"route":"sale","key":"shopper"`:       "key comes from the login",
		`"route":"tickets","key":"app"`:        "key comes from the login",
		`"algorithm":"fixed_window","burst":5`: "burst must be left out",
		`"burst":0`:                            "burst must be between",
		`"rate":0`:                             "rate must be between",
	} {
		var limit Limit
		err := cmp.Or(json.Unmarshal([]byte(`{"name":"x","route":"orders","rate":5,`+fields+`}`), &limit), limit.Check())
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", fields, err, want)
		}
	}
}

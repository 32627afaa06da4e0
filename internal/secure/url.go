package secure

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// ParseURL reads a store's URL, which must have one of the schemes. Its error shows the example and none of the URL.
func ParseURL(address, example string, schemes ...string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err == nil {
		_, err = url.ParseQuery(u.RawQuery)
	}
	// A bare /, ? or # ends a password early, and its rest would be logged as a host, a database or an option.
	if err != nil || !slices.Contains(schemes, u.Scheme) || u.Opaque != "" || u.Fragment != "" || strings.Contains(u.EscapedPath()+u.RawQuery, "@") {
		return nil, fmt.Errorf("it must look like %s, with the password and any other @ percent-encoded", example)
	}
	return u, nil
}

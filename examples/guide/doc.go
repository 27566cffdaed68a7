// Package guide has no code. Its tests do what docs/guide.md tells its reader to do, and keep
// the page equal to what they see.
package guide

# Only the checks for likely mistakes. Much of the style guide assumes methods that mruby lacks.
AllCops:
  TargetRubyVersion: 3.1
  DisabledByDefault: true
  NewCops: disable
  SuggestExtensions: false
  Include: ["plugins/ruby/**/*.rb", "plugins/ruby/*.rake"]
  Exclude: ["plugins/ruby/testdata/**/*", "bin/**/*"]
Lint:
  Enabled: true
# A filter must outlast whatever its user's code raises.
Lint/RescueException:
  Enabled: false

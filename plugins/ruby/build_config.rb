MRuby::Build.new("host") do |conf|
  conf.toolchain :gcc
  conf.cc.flags = %w[-std=gnu99 -O0]
  conf.cc.defines += %w[MRB_INT64 MRB_UTF8_STRING]
  conf.build_mrbc_exec
  conf.disable_libmruby
  conf.disable_presym
end

MRuby::CrossBuild.new("wasm") do |conf|
  conf.toolchain :clang
  conf.cc.command = "zig cc"
  conf.cc.flags = %W[
    --target=wasm32-wasi -std=gnu11 -O2 -g0 -ffile-prefix-map=#{MRUBY_ROOT}/= -Wno-tautological-constant-out-of-range-compare
    -mbulk-memory -mexception-handling -mllvm -wasm-enable-sjlj -mllvm -wasm-use-legacy-eh=false
  ]
  conf.cc.defines += %w[
    MRB_INT64 MRB_UTF8_STRING MRB_NO_STDIO MRB_USE_VM_SWITCH_DISPATCH MRB_CALL_LEVEL_MAX=2048
    MRB_STR_LENGTH_MAX=0 MRB_ARY_LENGTH_MAX=0
  ]
  conf.archiver.command = "zig ar"
  conf.archiver.archive_options = 'rcs "%{outfile}" %{objs}'

  %w[
    array-ext bigint catch class-ext compar-ext compiler data enum-chain enum-ext enum-lazy enumerator error eval fiber
    hash-ext kernel-ext math metaprog method numeric-ext object-ext pack proc-ext random range-ext rational set sprintf
    string-ext struct symbol-ext toplevel-ext
  ].each { |name| conf.gem core: "mruby-#{name}" }
  conf.gem __dir__
end

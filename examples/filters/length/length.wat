;; A filter that puts the size of `message` in `bytes`, written from abi/SPEC.md with no SDK.
;; Build it with: wat2wasm --debug-names length.wat
(module
  (import "wasmpipe" "receive" (func $receive (param i32)))
  (import "wasmpipe" "answer" (func $answer (param i32 i32)))
  (memory (export "memory") 1)

  (data (i32.const 0) "{\"abi\":1,\"plugins\":[{\"name\":\"length\",\"kind\":\"filter\",\"threadsafe\":true}]}")
  ;; Object(28){ String(5) "reads", Array(15)[ Path(11){ String(7) "message" } ] }
  (data (i32.const 128) "\c7\01\00\00" "\55\00\00\00" "reads" "\f6\00\00\00" "\be\00\00\00" "\75\00\00\00" "message")
  ;; An edit's word, Path(9){ String(5) "bytes" } and Int(8). $process fills in the word and the number.
  (data (i32.const 192) "\00\00\00\00" "\9e\00\00\00" "\55\00\00\00" "bytes" "\88\00\00\00")

  (func $manifest (export "wasmpipe_manifest")
    (call $answer (i32.const 0) (i32.const 73)))

  (func $configure (export "wasmpipe_configure") (param $size i32) (result i32)
    (call $answer (i32.const 128) (i32.const 32))
    (i32.const 0))

  ;; The rows go from the second page on.
  (func $process (export "wasmpipe_process") (param $handle i32) (param $count i32) (param $size i32)
    (local $pages i32) (local $row i32) (local $index i32) (local $header i32)
    (local.set $pages (i32.add (i32.shr_u (local.get $size) (i32.const 16)) (i32.const 2)))
    (if (i32.gt_u (local.get $pages) (memory.size))
      (then (drop (memory.grow (i32.sub (local.get $pages) (memory.size))))))
    (local.set $row (i32.const 65536))
    (call $receive (local.get $row))

    (block $done
      (loop $next
        (br_if $done (i32.eq (local.get $index) (local.get $count)))
        (local.set $header (i32.load (local.get $row)))
        ;; Kind 5 is a string, and op 1 is Set.
        (if (i32.eq (i32.and (local.get $header) (i32.const 15)) (i32.const 5))
          (then
            (i32.store (i32.const 192) (i32.or (i32.shl (local.get $index) (i32.const 8)) (i32.const 1)))
            (i32.store (i32.const 213) (i32.shr_u (local.get $header) (i32.const 4)))
            (call $answer (i32.const 192) (i32.const 29))))
        (local.set $row (i32.add (local.get $row) (i32.add (i32.const 4) (i32.shr_u (local.get $header) (i32.const 4)))))
        (local.set $index (i32.add (local.get $index) (i32.const 1)))
        (br $next)))))

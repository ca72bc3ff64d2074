/** What a call does, as far as its name tells. */
export const CALL_EFFECTS = {
  allocates: /alloc|dup\w{0,8}$|_create$|_new\d?$|clone/,
  frees: /free|destroy|release|unref|_put$|^put_|uninit/,
  locks: /(?<!un|b|c)lock(?:_|$)|(?:irq|bh|preempt)_(?:save|disable)|^down(?:_|$)/,
  unlocks: /unlock|(?:irq|bh|preempt)_(?:restore|enable)|^up(?:_|$)/,
  initializes: /(?<!un|de)init|INIT|^setup_|^memset$/,
  unlinks: /(?:^|_)(?:del|remove|unlink|cancel|unregister)(?:_|$)/,
};
export type CallEffect = keyof typeof CALL_EFFECTS;

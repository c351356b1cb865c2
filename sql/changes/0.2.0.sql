-- Each default is what a row of 0.1.0 means, here or in a dump.
ALTER TABLE chat_memory.buckets ADD format integer NOT NULL DEFAULT 1;

-- False until the first encrypted bucket. So long, a dump's keys may take the place of these.
ALTER TABLE chat_memory.key_settings ADD in_use boolean NOT NULL DEFAULT true;

import { runTaskList } from './task-list.ts';

runTaskList(process.argv[2]);

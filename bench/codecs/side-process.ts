import { answer, type Request } from './side.ts';

process.on('message', async (request: Request) => process.send?.(await answer(request)));

export interface Invoice {
  id: string;
  tenant: string;
  owner: string;
  total: number;
  due: string;
  bank_account: string;
}

export const INVOICES: Invoice[] = [
  {
    id: "inv-1",
    tenant: "tenant-a",
    owner: "user-1",
    total: 1280,
    due: "2027-02-01",
    bank_account: "A-0001",
  },
  {
    id: "inv-2",
    tenant: "tenant-a",
    owner: "user-2",
    total: 96.5,
    due: "2027-02-15",
    bank_account: "A-0002",
  },
  {
    id: "inv-3",
    tenant: "tenant-b",
    owner: "user-3",
    total: 40400,
    due: "2027-03-01",
    bank_account: "B-0001",
  },
];
